package repair

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// repairSetOperation takes DISTINCT, ORDER BY and LIMIT out of the library's node, which tells rows
// apart by their bytes and skips the offset before it sorts.
func repairSetOperation(ctx *sql.Context, n *plan.SetOp) sql.Node {
	if n.SetOpType == plan.UnionType && !n.Distinct && n.Offset == nil && len(n.SortConditions) == 0 {
		return nil
	}
	node := sql.Node(plan.NewSetOp(plan.UnionType, n.Left(), n.Right(), false, nil, nil, nil).WithColumns(n.Columns()).WithId(n.Id()))
	if n.SetOpType != plan.UnionType {
		node = &sieve{node, n.SetOpType == plan.IntersectType, !n.Distinct}
	}
	if n.Distinct {
		node = distinctRows(ctx, node)
	}
	if len(n.SortConditions) > 0 {
		node = plan.NewSort(sortConditions(ctx, n.SortConditions), node)
	}
	if n.Offset != nil {
		node = plan.NewOffset(n.Offset, node)
	}
	if n.Limit != nil {
		node = plan.NewLimit(n.Limit, node)
	}
	return node
}

// sieve is INTERSECT or EXCEPT of the two sides of a UNION ALL.
type sieve struct {
	sql.Node
	intersect bool
	// counted lets each row of the right side answer for only one of the left.
	counted bool
}

var _ sql.ExecBuilderNode = (*sieve)(nil)

func (s *sieve) Children() []sql.Node { return []sql.Node{s.Node} }

func (s *sieve) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return &sieve{children[0], s.intersect, s.counted}, nil
}

func (s *sieve) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, outer sql.Row) (sql.RowIter, error) {
	sides := s.Node.Children()
	right, err := b.Build(ctx, sides[1], outer)
	if err != nil {
		return nil, err
	}
	it := &sieveIter{sieve: s, columns: alikeColumns(ctx, s.Schema(ctx)), counts: map[string]int{}}
	row, err := right.Next(ctx)
	for ; err == nil; row, err = right.Next(ctx) {
		it.counts[it.columns.rowKey(ctx, row)]++
	}
	if closing := right.Close(ctx); errors.Is(err, io.EOF) {
		err = closing
	}
	if err != nil {
		return nil, err
	}
	it.RowIter, err = b.Build(ctx, sides[0], outer)
	return it, err
}

type sieveIter struct {
	sql.RowIter
	sieve   *sieve
	columns pairings
	counts  map[string]int
}

func (it *sieveIter) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		row, err := it.RowIter.Next(ctx)
		if err != nil {
			return nil, err
		}
		key := it.columns.rowKey(ctx, row)
		matched := it.counts[key] > 0
		if matched && it.sieve.counted {
			it.counts[key]--
		}
		if matched == it.sieve.intersect {
			return row, nil
		}
	}
}
