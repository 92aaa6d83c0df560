package repair

import (
	"slices"
	"sort"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// The library only sorts and partitions a window's rows. Its frames ignore peers and are never empty.

func init() {
	planbuilder.IsWindowFunc = func(ctx *sql.Context, name string) (bool, error) {
		if slices.Contains([]string{"cume_dist", "nth_value", "bit_and", "bit_or", "bit_xor", "json_objectagg"}, name) {
			return true, nil
		}
		return planbuilder.IsMySQLWindowFuncName(ctx, name)
	}
}

func windowFunctions() []function {
	ranking := func(name string, typ sql.Type, rank func(p *partition, row int) any) function {
		return function{names: name, build: aggregating(name, func(*sql.Context, []operand) (reduction, error) {
			return reduction{typ: typ, notNull: true, rank: func(_ *sql.Context, p *partition, row int) (any, error) { return rank(p, row), nil }}, nil
		})}
	}
	windowed := func(name string, least, most int, define reductionDefinition) function {
		return function{names: name, least: least, most: most, build: aggregating(name, define)}
	}
	return []function{
		ranking("row_number", types.Int64, func(_ *partition, row int) any { return int64(row + 1) }),
		ranking("rank", types.Int64, func(p *partition, row int) any { return int64(p.firstPeer(row) + 1) }),
		ranking("dense_rank", types.Int64, func(p *partition, row int) any { return int64(p.groups[row] + 1) }),
		ranking("percent_rank", types.Float64, func(p *partition, row int) any { return float64(p.firstPeer(row)) / float64(max(len(p.rows)-1, 1)) }),
		ranking("cume_dist", types.Float64, func(p *partition, row int) any { return float64(p.afterPeers(row)) / float64(len(p.rows)) }),
		windowed("ntile", 1, 1, defineTile),
		windowed("lag", 1, 3, defineNeighbour(-1)),
		windowed("lead", 1, 3, defineNeighbour(1)),
		windowed("first_value", 1, 1, defineNth(1)),
		windowed("last_value", 1, 1, defineNth(-1)),
		windowed("nth_value", 2, 2, defineNth(0)),
	}
}

// partition is the rows that share a window, in its order.
type partition struct {
	window *sql.WindowDefinition
	rows   []sql.Row
	// groups numbers the runs of rows that the order does not tell apart, and starts holds where each begins.
	groups, starts []int
}

func (p *partition) firstPeer(row int) int  { return p.starts[p.groups[row]] }
func (p *partition) afterPeers(row int) int { return p.starts[p.groups[row]+1] }

func newPartition(ctx *sql.Context, window *sql.WindowDefinition, rows []sql.Row) (*partition, error) {
	p := &partition{window: window, rows: rows}
	order := window.OrderBy.ToExpressions()
	key, last := keyOf{of: expression.Tuple(order), columns: alike(ctx, order...)}, any(nil)
	for i, row := range rows {
		current, err := key.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		if current != last {
			p.starts, last = append(p.starts, i), current
		}
		p.groups = append(p.groups, len(p.starts)-1)
	}
	p.starts = append(p.starts, len(rows))
	return p, nil
}

// frame returns the rows from start up to end that a function sees from one row.
func (p *partition) frame(ctx *sql.Context, row int) (start, end int, err error) {
	f := p.window.Frame
	if f == nil {
		return 0, p.afterPeers(row), nil
	}
	if end = len(p.rows); !f.UnboundedPreceding() {
		if start, err = p.edge(ctx, row, f.StartNPreceding(), f.StartNFollowing(), false); err != nil {
			return 0, 0, err
		}
	}
	if !f.UnboundedFollowing() {
		end, err = p.edge(ctx, row, f.EndNPreceding(), f.EndNFollowing(), true)
	}
	return start, max(start, end), err
}

// edge returns the first row at a distance from row, or the first one after those.
func (p *partition) edge(ctx *sql.Context, row int, preceding, following sql.Expression, after bool) (int, error) {
	distance, sign := following, 1
	if preceding != nil {
		distance, sign = preceding, -1
	}
	if strings.HasPrefix(p.window.Frame.String(), "rows") {
		if after {
			row++
		}
		if distance == nil {
			return row, nil
		}
		n, err := countOf(ctx, operandOf(ctx, distance), 0, "the window's frame")
		return min(max(row+sign*n, 0), len(p.rows)), err
	}
	if distance != nil {
		if at, found, err := p.search(ctx, row, distance, sign, after); found || err != nil {
			return at, err
		}
	}
	if after {
		return p.afterPeers(row), nil
	}
	return p.firstPeer(row), nil
}

// search finds an edge of a RANGE by the value of the sort key, unless that is NULL.
func (p *partition) search(ctx *sql.Context, row int, distance sql.Expression, sign int, after bool) (at int, found bool, err error) {
	if len(p.window.OrderBy) != 1 {
		return 0, false, sqlerr.New(sqlerr.WrongArguments, "A RANGE frame with a distance needs exactly one ORDER BY expression")
	}
	key, direction := operandOf(ctx, p.window.OrderBy[0].Expr), 1
	if p.window.OrderBy[0].Order == sql.Descending {
		direction = -1
	}
	origin := key.Expression
	if key.class.IsInteger() {
		// A bound may lie outside the integer's range.
		if origin, err = newCall(ctx, "(?)", converting(scalar.DecimalType(scalar.MaxPrecision, 0)), origin); err != nil {
			return 0, false, err
		}
	}
	sum, err := adding(sign*direction)(ctx, origin, distance)
	if err != nil {
		return 0, false, err
	}
	bound, err := operandOf(ctx, sum).value(ctx, p.rows[row])
	if bound.v == nil || err != nil {
		return 0, false, err
	}
	c, err := scalar.ComparatorOf(key.describe(ctx), scalar.OperandOf(ctx, sum), "range")
	prepared := bound.prepared(c)
	return sort.Search(len(p.rows), func(i int) bool {
		// Every key was evaluated for the sort, so none fails.
		v, _ := key.value(ctx, p.rows[i])
		if v.v != nil {
			v.v = v.prepared(c)
		}
		order := direction * compareNullsFirst(c, v.v, prepared)
		return order > 0 || order == 0 && !after
	}), true, err
}

// countOf evaluates an argument that must be an integer, no smaller than least, that reads no row.
func countOf(ctx *sql.Context, o operand, least int, function string) (int, error) {
	if !readsRows(ctx, o.Expression) {
		if v, err := o.value(ctx, nil); err == nil && v.v != nil && v.count() >= least {
			return v.count(), nil
		}
	}
	return 0, sql.ErrInvalidArgument.New(function)
}

// NewWindowFunction implements sql.Aggregation.
func (a *aggregate) NewWindowFunction(*sql.Context) (sql.WindowFunction, error) {
	if a.window == nil {
		return nil, errMisplacedAggregate
	}
	return &windowRun{aggregate: a}, nil
}

// windowRun computes a function for the rows of each partition in turn.
type windowRun struct {
	*aggregate
	partition *partition
	first     int
	// buffer holds the rows from start up to end, and serves for the next frame if that only grows.
	buffer     sql.AggregationBuffer
	start, end int
	result     any
}

func (*windowRun) Dispose(*sql.Context) {}

// DefaultFramer returns one whose frames end at the current row, which is how Compute learns of it.
func (*windowRun) DefaultFramer() sql.WindowFramer {
	return aggregation.NewUnboundedPrecedingToCurrentRowFramer()
}

func (w *windowRun) StartPartition(ctx *sql.Context, interval sql.WindowInterval, rows sql.WindowBuffer) (err error) {
	w.first, w.buffer = interval.Start, nil
	w.partition, err = newPartition(ctx, w.window, rows[interval.Start:interval.End])
	return err
}

func (w *windowRun) Compute(ctx *sql.Context, upToRow sql.WindowInterval, _ sql.WindowBuffer) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	row := upToRow.End - 1 - w.first
	if w.rank != nil {
		return w.rank(ctx, w.partition, row)
	}
	start, end, err := w.partition.frame(ctx, row)
	if err != nil || w.buffer != nil && start == w.start && end == w.end {
		return w.result, err
	}
	if w.buffer == nil || start != w.start || end < w.end {
		if w.buffer, err = w.NewBuffer(ctx); err != nil {
			return nil, err
		}
		w.start, w.end = start, start
	}
	for ; w.end < end; w.end++ {
		if err := w.buffer.Update(ctx, w.partition.rows[w.end]); err != nil {
			return nil, err
		}
	}
	w.result, err = w.buffer.Eval(ctx)
	return w.result, err
}

func defineTile(_ *sql.Context, args []operand) (reduction, error) {
	return reduction{typ: types.Int64, rank: func(ctx *sql.Context, p *partition, row int) (any, error) {
		tiles, err := countOf(ctx, args[0], 1, "ntile")
		if err != nil {
			return nil, err
		}
		// The first tiles have one row more than the rest.
		size, larger := len(p.rows)/tiles, len(p.rows)%tiles
		if row < larger*(size+1) {
			return int64(row/(size+1) + 1), nil
		}
		return int64((row-larger)/size + 1), nil
	}}, nil
}

// defineNeighbour is LEAD if sign is 1, and LAG if it is -1.
func defineNeighbour(sign int) reductionDefinition {
	return func(ctx *sql.Context, args []operand) (reduction, error) {
		common, err := commonType(ctx, "lead", slices.Concat(args[:1], args[min(len(args), 2):]))
		return reduction{typ: common.Type, rank: func(ctx *sql.Context, p *partition, row int) (_ any, err error) {
			distance := 1
			if len(args) > 1 {
				if distance, err = countOf(ctx, args[1], 0, "lead"); err != nil {
					return nil, err
				}
			}
			var v value
			if other := row + sign*distance; other >= 0 && other < len(p.rows) {
				v, err = args[0].value(ctx, p.rows[other])
			} else if len(args) > 2 {
				v, err = args[2].value(ctx, p.rows[row])
			}
			return v.as(common.Type), err
		}}, err
	}
}

// defineNth reads the first row of the frame (1), the last (-1), or the one that its second argument gives (0).
func defineNth(which int) reductionDefinition {
	return func(_ *sql.Context, args []operand) (reduction, error) {
		return reduction{typ: args[0].typ, rank: func(ctx *sql.Context, p *partition, row int) (any, error) {
			start, end, err := p.frame(ctx, row)
			n := which
			if which < 0 {
				n = end - start
			} else if which == 0 && err == nil {
				n, err = countOf(ctx, args[1], 1, "nth_value")
			}
			if err != nil || n < 1 || n > end-start {
				return nil, err
			}
			return args[0].Eval(ctx, p.rows[start+n-1])
		}}, nil
	}
}
