package repair

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/sqlfront/scalar"
)

// retypingUnions gives the columns of set operations MySQL's types, in a plan that has just been bound,
// and passes those on to whatever reads the columns.
func retypingUnions() rewriting {
	changed := map[sql.ColumnId]sql.Type{}
	note := func(ids sql.ColSet, schema sql.Schema) {
		i := 0
		ids.ForEach(func(id sql.ColumnId) {
			if ids.Len() == len(schema) {
				changed[id] = schema[i].Type
			}
			i++
		})
	}
	metUnion := false
	return rewriting{
		node: func(ctx *sql.Context, node sql.Node) (sql.Node, error) {
			switch n := node.(type) {
			case *plan.SetOp:
				metUnion = true
				return withCommonTypes(ctx, n)
			case *plan.SubqueryAlias:
				if metUnion {
					note(n.Columns(), n.Child.Schema(ctx))
				}
			}
			return nil, nil
		},
		expression: func(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
			switch e := e.(type) {
			case *expression.GetField:
				if typ, ok := changed[e.Id()]; ok {
					return withType(ctx, e, typ), nil
				}
			case sql.IdExpression:
				if metUnion && e.Id() != 0 {
					changed[e.Id()] = e.Type(ctx)
				}
			}
			return nil, nil
		},
	}
}

// armColumns returns the columns of one side of a set operation, if the library has put a projection
// over it to convert them.
func armColumns(ctx *sql.Context, arm sql.Node) (source sql.Node, columns []sql.Expression) {
	project, ok := arm.(*plan.Project)
	if !ok {
		return nil, nil
	}
	schema := project.Child.Schema(ctx)
	if len(schema) != len(project.Projections) {
		return nil, nil
	}
	for i, e := range project.Projections {
		for converted := true; converted; {
			switch e.(type) {
			case *expression.Alias, *expression.Convert, *expression.EnumToString:
				e = e.Children()[0]
			default:
				converted = false
			}
		}
		field, ok := e.(*expression.GetField)
		if !ok || field.TableId() != 0 || field.Name() != schema[i].Name {
			return nil, nil
		}
		columns = append(columns, withType(ctx, field, schema[i].Type))
	}
	return project.Child, columns
}

func withCommonTypes(ctx *sql.Context, n *plan.SetOp) (sql.Node, error) {
	left, lefts := armColumns(ctx, n.Left())
	right, rights := armColumns(ctx, n.Right())
	if left == nil || right == nil {
		return nil, nil
	}
	for i := range lefts {
		common, err := commonType(ctx, "UNION", []operand{armOperand(ctx, left, lefts, i), armOperand(ctx, right, rights, i)})
		if err != nil {
			return nil, err
		}
		for _, columns := range [][]sql.Expression{lefts, rights} {
			converted, err := newCall(ctx, "(?)", returning(common.Type, func(a []value) (any, error) { return a[0].as(common.Type), nil }), columns[i])
			if err != nil {
				return nil, err
			}
			columns[i] = expression.NewAlias(ctx, columns[i].(sql.Nameable).Name(), converted)
		}
	}
	return n.WithChildren(ctx, plan.NewProject(ctx, lefts, left), plan.NewProject(ctx, rights, right))
}

// armOperand looks for what computes a column, since a literal yields its collation to a column's.
func armOperand(ctx *sql.Context, arm sql.Node, columns []sql.Expression, i int) operand {
	if project, ok := arm.(*plan.Project); ok && scalar.OperandOf(ctx, project.Projections[i]).Claim != scalar.Implicit {
		return operandOf(ctx, project.Projections[i])
	}
	return operandOf(ctx, columns[i])
}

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
