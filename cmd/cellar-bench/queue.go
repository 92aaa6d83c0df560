package main

import (
	"context"
	"fmt"
	"time"
)

const (
	// queueBacklog messages wait throughout; each step adds queueBatch and takes as many.
	queueBacklog = 1000
	queueBatch   = 10
)

var queueTarget = target{atLeast: 0.8}

func runQueue(ctx context.Context, o *options, servers []*server) error {
	steps := o.Rows / 4 / queueBatch
	early, late := map[*server][]float64{}, map[*server][]float64{}
	for round := range o.Rounds {
		for _, s := range inTurn(servers, round) {
			err := s.turn(ctx, func() error {
				q := queue{server: s, table: fmt.Sprint("queue", round)}
				first, last, err := q.rates(ctx, steps)
				if err != nil {
					return err
				}
				progress("queue: %-8s %6.0f messages/s early, %6.0f late", s.name, first, last)
				early[s], late[s] = append(early[s], first), append(late[s], last)
				return s.settle(ctx)
			})
			if err != nil {
				return err
			}
		}
	}
	rows := [][]string{{"", "late", "early", "ratio", "target"}}
	for _, s := range servers {
		var t target
		if s.name == cellarName {
			t = queueTarget
		}
		rows = append(rows, ratioRow(s.name, "messages/s", late[s], early[s], t))
	}
	return printTable(fmt.Sprintf("A queue of %d messages on %s; one connection, medians of %d turns", steps*queueBatch, versionsOf(servers), o.Rounds), rows)
}

// queue is a table whose consumer looks for the head anew each time, behind all that it has deleted.
type queue struct {
	*server
	table       string
	sent, taken int
}

// rates returns the messages a second of the first twentieth of the steps, and of the last quarter.
func (q *queue) rates(ctx context.Context, steps int) (early, late float64, err error) {
	if err := q.exec(ctx, "CREATE TABLE "+q.table+" (id BIGINT PRIMARY KEY, body VARCHAR(100))"); err != nil {
		return 0, 0, err
	}
	if err := q.send(ctx, queueBacklog); err != nil {
		return 0, 0, err
	}
	var rates []float64
	for _, part := range []int{steps / 20, steps - steps/20 - steps/4, steps / 4} {
		began := time.Now()
		for range part {
			if err := q.step(ctx); err != nil {
				return 0, 0, err
			}
		}
		rates = append(rates, float64(part*queueBatch)/time.Since(began).Seconds())
	}
	return rates[0], rates[2], nil
}

func (q *queue) send(ctx context.Context, count int) error {
	return q.insert(ctx, q.table, count, func(int) string {
		q.sent++
		return fmt.Sprintf("%d, '%0100[1]d'", q.sent)
	})
}

func (q *queue) step(ctx context.Context) error {
	if err := q.send(ctx, queueBatch); err != nil {
		return err
	}
	_, last, err := q.readColumn(ctx, fmt.Sprintf("SELECT body FROM %s ORDER BY id LIMIT %d", q.table, queueBatch))
	if err != nil {
		return err
	}
	if q.taken += queueBatch; last != fmt.Sprintf("%0100d", q.taken) {
		return fmt.Errorf("the head of the queue ends with %q, not with message %d", last, q.taken)
	}
	return q.change(ctx, fmt.Sprintf("DELETE FROM %s WHERE id <= %d", q.table, q.taken), queueBatch)
}
