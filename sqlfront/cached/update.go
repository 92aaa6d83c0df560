package cached

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/wire"
)

// rowPlan changes or deletes the one row that its WHERE clause can find.
type rowPlan struct {
	writing
	access *access
	scan   engine.Scan
	// assignments is nil for a DELETE.
	assignments []assignment
	assigned    []bool
}

// assignment is `column = value`, or `column = column + value`, or the same with minus.
type assignment struct {
	position int
	// operator is empty if the value stands alone.
	operator string
	operand  operand
}

func (b *binder) bindRow(from ast.TableExprs, where *ast.Where, privilege sql.PrivilegeType) *rowPlan {
	if !b.bindFrom(from, privilege, sql.PrivilegeType_Select) || b.hasTriggers() {
		return nil
	}
	a := b.bindWhere(where)
	if a == nil || !a.findsOne() {
		return nil
	}
	scan := engine.Scan{Index: a.index, Columns: a.restColumns([]int{}), Lock: engine.Exclusive, Limit: 1}
	return &rowPlan{writing: b.writing(false, false), access: a, scan: scan}
}

func (b *binder) bindDelete(s *ast.Delete) plan {
	p := b.bindRow(s.TableExprs, s.Where, sql.PrivilegeType_Delete)
	// Following a foreign key reads the whole row, which a dynamic family makes dear.
	if p == nil || b.hasDynamic() && len(b.catalog.Children(b.database, b.table.Name)) > 0 {
		return nil
	}
	return p
}

func (b *binder) hasDynamic() bool {
	return slices.ContainsFunc(b.table.Families, func(f catalog.Family) bool { return f.Dynamic })
}

func (b *binder) bindUpdate(s *ast.Update) plan {
	p := b.bindRow(s.TableExprs, s.Where, sql.PrivilegeType_Update)
	if p == nil {
		return nil
	}
	// A dynamic column is left unread, so no expression may need it.
	for position, column := range b.table.Columns {
		if b.hasDynamic() && (column.Generated != "" || len(b.table.Checks) > 0) {
			return nil
		}
		if !b.table.IsDynamic(position) {
			p.scan.Columns = append(p.scan.Columns, position)
		}
	}
	p.assigned = make([]bool, len(b.table.Columns))
	for _, set := range s.Exprs {
		a, ok := b.bindAssignment(set)
		if !ok {
			return nil
		}
		p.assignments, p.assigned[a.position] = append(p.assignments, a), true
	}
	return p
}

func (b *binder) bindAssignment(set *ast.AssignmentExpr) (a assignment, ok bool) {
	if a.position = b.column(set.Name); a.position < 0 || b.table.Columns[a.position].Generated != "" || b.table.IsDynamic(a.position) {
		return a, false
	}
	value, kind := set.Expr, b.table.Columns[a.position].Type.Kind
	if sum, isSum := value.(*ast.BinaryExpr); isSum {
		if b.column(sum.Left) != a.position || sum.Operator != ast.PlusStr && sum.Operator != ast.MinusStr || !kind.IsInteger() && kind != catalog.KindDecimal {
			return a, false
		}
		a.operator, value = sum.Operator, sum.Right
	}
	_, isBool := value.(ast.BoolVal)
	a.operand, ok = operandOf(value)
	return a, ok && (!isBool || kind.IsInteger())
}

func (p *rowPlan) run(c *Cache, params []wire.Param, _ *wire.Writer) (_ Result, err error) {
	scan := p.scan
	if scan.Ranges, err = p.access.evaluate(c, p.table, params); err != nil {
		return Result{}, err
	}
	ctx, err := p.start(c, 1)
	if err != nil {
		return Result{}, err
	}
	c.cursor.Reset(c.Session.Txn, p.table, scan)
	old, err := p.access.next(c, p.table)
	switch {
	case err != nil:
	case p.assignments != nil:
		if err = p.assign(c, old, params); err == nil {
			err = p.writer.Update(ctx, old, p.row, p.assigned)
		}
	case old != nil:
		err = p.writer.Delete(ctx, old)
	}
	return p.finish(c, err)
}

// assign works out the new row, left to right, if there is an old one.
func (p *rowPlan) assign(c *Cache, old engine.Row, params []wire.Param) (err error) {
	copy(p.row, old)
	for i := 0; i < len(p.assignments) && old != nil && err == nil; i++ {
		a := &p.assignments[i]
		column, cell := &p.table.Columns[a.position], &p.row[a.position]
		switch value, ok := a.operand.value(params); {
		case !ok:
			err = ErrDeclined
		case a.operator == "":
			err = p.set(c, a.position, &value)
		default:
			if *cell = c.sum(&column.Type, *cell, &value, a.operator == ast.MinusStr); *cell == nil {
				err = ErrDeclined
			}
		}
	}
	return err
}
