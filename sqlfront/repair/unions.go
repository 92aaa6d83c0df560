package repair

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
)

// balanceUnion makes a shallow tree of a long chain of unions, which takes the library cubic time to plan.
func balanceUnion(e *editor, top *ast.SetOp) {
	const longChain = 32
	if top.Type != ast.UnionStr && top.Type != ast.UnionAllStr && top.Type != ast.UnionDistinctStr {
		return
	}
	var sides []ast.SelectStatement
	for link := top; ; {
		sides = append(sides, link.Right)
		left, ok := link.Left.(*ast.SetOp)
		if !ok || left.Type != top.Type || left.OrderBy != nil || left.Limit != nil || left.With != nil {
			sides = append(sides, link.Left)
			break
		}
		link = left
	}
	if len(sides) < longChain {
		return
	}
	var tree func(sides []ast.SelectStatement) ast.SelectStatement
	tree = func(sides []ast.SelectStatement) ast.SelectStatement {
		if len(sides) == 1 {
			return sides[0]
		}
		return &ast.SetOp{Type: top.Type, Left: tree(sides[:len(sides)/2]), Right: tree(sides[len(sides)/2:])}
	}
	slices.Reverse(sides)
	set(e, &top.Left, tree(sides[:len(sides)/2]))
	set(e, &top.Right, tree(sides[len(sides)/2:]))
}

// nameColumns gives each computed column of one side an alias, and so an id. The library would find it by
// its name, which another may share.
func nameColumns(e *editor, side ast.SelectStatement) {
	switch side := side.(type) {
	case *ast.ParenSelect:
		nameColumns(e, side.Select)
	case *ast.Select:
		for _, selected := range side.SelectExprs {
			if item, ok := selected.(*ast.AliasedExpr); ok && item.As.IsEmpty() {
				if _, isColumn := item.Expr.(*ast.ColName); !isColumn {
					set(e, &item.As, ast.NewColIdent(item.InputExpression))
				}
			}
		}
	}
}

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
				converted, err := withCommonTypes(ctx, n)
				if err != nil {
					return nil, err
				}
				return withCurrentOrder(ctx, converted.(*plan.SetOp))
			case *plan.SubqueryAlias:
				if metUnion {
					note(n.Columns(), n.Child.Schema(ctx))
					// Conditions are moved into a derived table through this mapping.
					for id, e := range n.ScopeMapping {
						if field, ok := e.(*expression.GetField); ok && changed[id] != nil {
							n.ScopeMapping[id] = withType(ctx, field, changed[id])
						}
					}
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
		if ids := columnIDs(project.Child); ids != nil && ids[i] != 0 {
			field = field.WithId(ids[i]).(*expression.GetField)
		}
		columns = append(columns, withType(ctx, field, schema[i].Type))
	}
	return project.Child, columns
}

// columnIDs returns what tells a query's columns apart when their names do not, or nil.
func columnIDs(node sql.Node) (ids []sql.ColumnId) {
	switch n := node.(type) {
	case *plan.SetOp, *plan.Distinct, *plan.Sort, *plan.Limit, *plan.Offset:
		return columnIDs(n.Children()[0])
	case *plan.Project:
		ids = make([]sql.ColumnId, len(n.Projections))
		for i, e := range n.Projections {
			if identified, ok := e.(sql.IdExpression); ok {
				ids[i] = identified.Id()
			}
		}
	}
	return ids
}

func withCommonTypes(ctx *sql.Context, n *plan.SetOp) (sql.Node, error) {
	left, lefts := armColumns(ctx, n.Left())
	right, rights := armColumns(ctx, n.Right())
	if left == nil || right == nil {
		return n, nil
	}
	for i := range lefts {
		common, err := commonType(ctx, "UNION", []operand{armOperand(ctx, left, lefts, i), armOperand(ctx, right, rights, i)})
		if err != nil {
			return nil, err
		}
		for _, columns := range [][]sql.Expression{lefts, rights} {
			columns[i] = armColumn{columns[i].(*expression.GetField), common.Type}
		}
	}
	return n.WithChildren(ctx, plan.NewProject(ctx, lefts, left), plan.NewProject(ctx, rights, right))
}

// armColumn is a column of one side in the common type, under its own name and id.
type armColumn struct {
	field *expression.GetField
	typ   sql.Type
}

func (c armColumn) Resolved() bool               { return true }
func (c armColumn) String() string               { return c.field.String() }
func (c armColumn) Name() string                 { return c.field.Name() }
func (c armColumn) Id() sql.ColumnId             { return c.field.Id() }
func (c armColumn) Type(*sql.Context) sql.Type   { return c.typ }
func (c armColumn) IsNullable(*sql.Context) bool { return true }
func (c armColumn) Children() []sql.Expression   { return []sql.Expression{c.field} }

func (c armColumn) WithId(id sql.ColumnId) sql.IdExpression {
	return armColumn{c.field.WithId(id).(*expression.GetField), c.typ}
}

func (c armColumn) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	field, ok := children[0].(*expression.GetField)
	if !ok {
		return nil, sql.ErrInvalidChildType.New(c, children[0], field)
	}
	return armColumn{field, c.typ}, nil
}

func (c armColumn) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := operandOf(ctx, c.field).value(ctx, row)
	return v.as(c.typ), err
}

// withCurrentOrder gives the columns in a set operation's ORDER BY the types that it yields.
func withCurrentOrder(ctx *sql.Context, n *plan.SetOp) (sql.Node, error) {
	schema, current := n.Left().Schema(ctx), *n
	current.SortConditions = slices.Clone(n.SortConditions)
	for i := range current.SortConditions {
		key := &current.SortConditions[i].Expr
		var err error
		*key, _, err = rewriting{expression: func(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
			field, ok := e.(*expression.GetField)
			if !ok {
				return nil, nil
			}
			at := slices.Index(columnIDs(n), field.Id())
			if at < 0 || field.Id() == 0 {
				at = schema.IndexOfColName(field.Name())
			}
			if at < 0 {
				return nil, nil
			}
			return withType(ctx, field, schema[at].Type), nil
		}}.expressions(ctx, *key)
		if err != nil {
			return nil, err
		}
	}
	return &current, nil
}

// armOperand looks for what computes a column, since a literal yields its collation to a column's.
func armOperand(ctx *sql.Context, arm sql.Node, columns []sql.Expression, i int) operand {
	if project, ok := arm.(*plan.Project); ok && scalar.OperandOf(ctx, project.Projections[i]).Claim != scalar.Implicit {
		return operandOf(ctx, project.Projections[i])
	}
	return operandOf(ctx, columns[i])
}
