package adapter

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/sqlfront/scalar"
)

// groupIter runs a GROUP BY that package repair has given one key. The library's reads on a second
// goroutine, which races on the session and hangs if an aggregate fails.
type groupIter struct {
	node *plan.GroupBy
	// source is nil once it has been read.
	source sql.RowIter
	groups [][]sql.AggregationBuffer
}

func (it *groupIter) Next(ctx *sql.Context) (sql.Row, error) {
	if it.source != nil {
		if err := it.gather(ctx); err != nil {
			return nil, err
		}
	}
	if len(it.groups) == 0 {
		return nil, io.EOF
	}
	row := make(sql.Row, len(it.groups[0]))
	for i, buffer := range it.groups[0] {
		var err error
		if row[i], err = buffer.Eval(ctx); err != nil {
			return nil, err
		}
	}
	it.groups = it.groups[1:]
	return row, nil
}

func (it *groupIter) gather(ctx *sql.Context) error {
	byKey, key := map[string][]sql.AggregationBuffer{}, it.node.GroupByExprs[0]
	keyType := key.Type(ctx)
	for {
		row, err := it.source.Next(ctx)
		if errors.Is(err, io.EOF) {
			return it.Close(ctx)
		} else if err != nil {
			return err
		}
		value, err := key.Eval(ctx, row)
		if err != nil {
			return err
		}
		text := scalar.Text(ctx, value, keyType)
		group, seen := byKey[text]
		if !seen {
			if group, err = it.newGroup(ctx); err != nil {
				return err
			}
			byKey[text], it.groups = group, append(it.groups, group)
		}
		for _, buffer := range group {
			if err := buffer.Update(ctx, row); err != nil {
				return err
			}
		}
	}
}

func (it *groupIter) newGroup(ctx *sql.Context) (group []sql.AggregationBuffer, err error) {
	group = make([]sql.AggregationBuffer, len(it.node.SelectDeps))
	for i, e := range it.node.SelectDeps {
		aggregate, ok := e.(sql.Aggregation)
		if !ok {
			aggregate = aggregation.NewFirst(e)
		}
		if group[i], err = aggregate.NewBuffer(ctx); err != nil {
			return nil, err
		}
	}
	return group, nil
}

func (it *groupIter) Close(ctx *sql.Context) error {
	source := it.source
	if it.source = nil; source == nil {
		return nil
	}
	return source.Close(ctx)
}
