package cached

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/results"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/wire"
)

// selectPlan sends columns of a table as they are stored, in the order in which they are read.
type selectPlan struct {
	target
	access *access
	scan   engine.Scan
	// limit and offset are nil if not given.
	limit, offset *operand

	positions   []int
	definitions *wire.Columns
	zone        *time.Location
}

func (b *binder) bindSelect(s *ast.Select) plan {
	if v := b.Session.Variables(); v.SelectLimited || v.SelectTimeout > 0 || !b.bindFrom(s.From, sql.PrivilegeType_Select) {
		return nil
	}
	p := &selectPlan{target: b.target(), access: b.bindWhere(s.Where), zone: scalar.Zone(b.context())}
	if p.access == nil || !b.bindList(p, s.SelectExprs) || !b.bindOrder(p, s) || !p.bindLimit(s.Limit) || !b.bindLock(p, s.Lock) {
		return nil
	}
	p.scan.Index, p.scan.Columns = p.access.index, p.access.restColumns(slices.Clone(p.positions))
	return p
}

func (b *binder) bindList(p *selectPlan, list ast.SelectExprs) bool {
	var definitions []wire.Column
	add := func(position int, name string) {
		p.positions = append(p.positions, position)
		definitions = append(definitions, results.DefineColumn(b.database, b.alias, b.table, position, name))
	}
	for n, item := range list {
		switch item := item.(type) {
		case *ast.StarExpr:
			if !b.isTable(item.TableName) || n > 0 && item.TableName.IsEmpty() {
				return false
			}
			for position, column := range b.table.Columns {
				if !column.Hidden {
					add(position, column.Name)
				}
			}
		case *ast.AliasedExpr:
			position, name := b.column(item.Expr), item.As
			if position < 0 {
				return false
			}
			if name.IsEmpty() {
				name = item.Expr.(*ast.ColName).Name
			}
			add(position, name.String())
		default:
			return false
		}
	}
	p.definitions = wire.NewColumns(definitions)
	return true
}

// bindOrder reports whether reading the index gives the order asked for.
func (b *binder) bindOrder(p *selectPlan, s *ast.Select) bool {
	a := p.access
	parts := a.parts[a.fixed():]
	if a.index != nil {
		parts = slices.Concat(parts, b.table.Key)
	}
	if p.scan.Unordered = len(s.OrderBy) == 0; len(s.OrderBy) > len(parts) && !a.findsOne() {
		return false
	}
	for i, term := range s.OrderBy {
		position, descending := b.column(term.Expr), term.Direction == ast.DescScr
		if position < 0 || isAlias(s.SelectExprs, b.table.Columns[position].Name) {
			return false
		}
		if a.findsOne() {
			continue
		}
		if parts[i].Column != b.table.Columns[position].ID || parts[i].Prefix != 0 || i > 0 && descending != p.scan.Reverse {
			return false
		}
		p.scan.Reverse = descending
	}
	return true
}

// isAlias reports whether the select list gives a name to anything but the column of that name.
func isAlias(list ast.SelectExprs, name string) bool {
	return slices.ContainsFunc(list, func(item ast.SelectExpr) bool {
		aliased, ok := item.(*ast.AliasedExpr)
		return ok && aliased.As.EqualString(name) && !strings.EqualFold(aliased.Expr.(*ast.ColName).Name.String(), name)
	})
}

func (p *selectPlan) bindLimit(limit *ast.Limit) bool {
	if limit == nil {
		return true
	}
	count, ok := operandOf(limit.Rowcount)
	if p.limit = &count; ok && limit.Offset != nil {
		p.offset = new(operand)
		*p.offset, ok = operandOf(limit.Offset)
	}
	return ok
}

func (b *binder) bindLock(p *selectPlan, clause *ast.Lock) bool {
	lock, locks := grammar.LockOf(clause)
	if !locks {
		return true
	}
	if p.scan.Lock = engine.Shared; lock.Exclusive {
		p.scan.Lock = engine.Exclusive
	}
	if lock.NoWait {
		p.scan.Wait = engine.NoWait
	} else if lock.SkipLocked {
		p.scan.Wait = engine.SkipLocked
	}
	// An exclusive lock takes one of several privileges to write, and this is the usual one.
	return len(lock.Tables) == 0 && (!lock.Exclusive || b.Require(b.context(), b.database, b.table.Name, sql.PrivilegeType_Update) == nil)
}

// window returns how many rows to skip, and how many to send at most.
func (p *selectPlan) window(params []wire.Param) (skip, limit int64, ok bool) {
	if p.limit == nil {
		return 0, math.MaxInt64, true
	}
	if limit, ok = p.limit.count(params); ok && p.offset != nil {
		skip, ok = p.offset.count(params)
	}
	return skip, limit, ok
}

func (p *selectPlan) run(c *Cache, params []wire.Param, w *wire.Writer) (result Result, err error) {
	scan := p.scan
	skip, limit, ok := p.window(params)
	if !ok {
		return result, ErrDeclined
	}
	if p.limit != nil {
		scan.Limit = int(min(skip, math.MaxInt32) + min(limit, math.MaxInt32))
	}
	if scan.Ranges, err = p.access.evaluate(c, p.table, params); err != nil {
		return result, err
	}
	if err := p.open(c, scan.Lock == engine.Exclusive); err != nil {
		return result, err
	}
	c.cursor.Reset(c.Session.Txn, p.table, scan)
	w.BeginRows(p.definitions)
	for result.HasRows = true; result.Rows < limit; {
		row, err := p.access.next(c, p.table)
		if row == nil {
			return result, err
		}
		if skip > 0 {
			skip--
			continue
		}
		encoded := w.BeginRow()
		for i, position := range p.positions {
			encoded = results.AppendCell(w, encoded, i, &p.table.Columns[position].Type, row[position], p.zone)
		}
		if err := w.EndRow(encoded); err != nil {
			return result, err
		}
		result.Rows++
	}
	return result, nil
}
