package adapter

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/memo"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// estimateFilters tells each filtered table how many rows it will yield, so that a join starts from the fewest.
func estimateFilters(ctx *sql.Context, _ *analyzer.Analyzer, node sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
	return transform.Node(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		if _, ok := node.(*plan.Filter); !ok {
			return node, transform.SameTree, nil
		}
		p := pipelineFrom(ctx, node, true)
		if p == nil || p.filteredRows != 0 {
			return node, transform.SameTree, nil
		}
		a := p.chooseAccess(p.conditionsOf(p.filters), anyIndex)
		rows, _, err := p.RowCount(ctx)
		if err != nil || a.ranges == nil {
			return node, transform.SameTree, err
		}
		t := *p.table
		// The library takes a share off for the filter, and must not reach zero.
		t.filteredRows = max(uint64(float64(rows)*a.share), min(uint64(len(a.ranges)), rows)) + 1
		node, err = p.with(&t)
		return node, transform.NewTree, err
	})
}

// nestedLoopPenalty makes a lookup or a hash join win wherever one is possible, since the sizes that
// would favour a loop are guesses.
const nestedLoopPenalty = 1e6

// The costs of a join's steps, where probing a hash table costs 1.
const (
	uniqueLookupCost = 3
	lookupCost       = 5
	hashedRowCost    = 5
	maxKeyParts      = 16
)

func rowsOf(group *memo.ExprGroup) float64 {
	return float64(max(group.RelProps.GetStats().RowCount(), 1))
}

type joinCoster struct{ memo.Coster }

func (c joinCoster) EstimateCost(ctx *sql.Context, relation memo.RelExpr, statistics sql.StatsProvider) (float64, error) {
	cost, err := c.Coster.EstimateCost(ctx, relation, statistics)
	switch join := relation.(type) {
	case *memo.LookupJoin:
		if cost = rowsOf(join.Left) * lookupCost; join.Injective {
			cost = rowsOf(join.Left) * uniqueLookupCost
		}
		// Of two indexes, the one with more of its columns given wins.
		cost /= 1 + float64(len(join.Lookup.Table.Expressions()))/maxKeyParts
	case *memo.ConcatJoin:
		cost = rowsOf(join.Left) * lookupCost * float64(len(join.Concat))
	case *memo.HashJoin:
		cost = rowsOf(join.Left) + rowsOf(join.Right)*hashedRowCost
	case *memo.MergeJoin, *memo.RangeHeapJoin:
		// These read indexes by the library's own ranges.
		cost = math.MaxFloat32
	case *memo.InnerJoin, *memo.LeftJoin, *memo.SemiJoin, *memo.CrossJoin:
		cost += nestedLoopPenalty
	}
	return cost, err
}

// lookup reads the rows that match the outer row of a join or a subquery. The plan has dropped the
// equalities that the lookup stands for, so those that the index cannot decide are checked here.
func (p *Planner) lookup(ctx *sql.Context, n *plan.IndexedTableAccess, t *table, outer sql.Row) (sql.RowIter, error) {
	i := n.Index().(*index)
	b := box{}
	var checks []sql.Expression
	for part, key := range n.Expressions() {
		value, err := key.Eval(ctx, outer)
		if err != nil {
			return nil, err
		}
		op, column := sql.IndexScanOpEq, i.column(part)
		if n.NullMask()[part] {
			op = sql.IndexScanOpNullSafeEq
		}
		intervals, ok := matching(ctx, op, &column.Type, value, key)
		if ok {
			b[i.position(part)] = intervals
		}
		if ok && len(intervals) == 0 {
			return sql.RowsToRowIter(), nil
		}
		if ok && i.parts[part].Prefix == 0 && checks == nil {
			continue
		}
		schema := t.Schema(ctx)
		position := schema.IndexOfColName(column.Name)
		field := expression.NewGetField(position, schema[position].Type, column.Name, column.Nullable)
		var check sql.Expression = expression.NewIsNull(field)
		if value != nil {
			check = expression.NewEquals(field, known{key, value})
		}
		checks = append(checks, check)
	}
	rows, err := t.rows(ctx, i.lookupOf(b))
	if err != nil || checks == nil {
		return rows, err
	}
	check, err := p.Compiler.Repair(ctx, expression.JoinAnd(checks...))
	return plan.NewFilterIter(check, rows), err
}

// lookupOf returns the read of the rows in b, which fixes the index's leading columns.
func (i *index) lookupOf(b box) *access {
	t := i.table
	if !t.cells {
		return i.accessTo([]box{b})
	}
	b.and(t.shape, t.allRows())
	return t.chooseAccess(conditions{box: b}, anyIndex)
}

// known is an expression that has been evaluated. It keeps its type and its claim to a collation.
type known struct {
	sql.Expression
	value any
}

func (k known) Eval(*sql.Context, sql.Row) (any, error) { return k.value, nil }
func (known) Children() []sql.Expression                { return nil }

func (k known) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, k.Expression)
}
