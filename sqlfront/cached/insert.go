package cached

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/wire"
	"cellar/sqlfront/write"
)

// writing is what the plans that write share.
type writing struct {
	target
	writer *write.Direct
	row    engine.Row
}

func (b *binder) writing(ignore, replace bool) writing {
	writer := write.NewDirect(b.Session, b.Compiler, b.table, ignore, replace)
	writer.CountMatches = b.CountMatches
	return writing{b.target(), writer, make(engine.Row, len(b.table.Columns))}
}

func (p *writing) start(c *Cache, rows int) (*sql.Context, error) {
	ctx := c.context()
	ctx.SetQueryTime(c.Session.Engine.Now())
	p.writer.Start(rows)
	return ctx, p.open(c, true)
}

// set puts a value in the row.
func (p *writing) set(c *Cache, position int, value *wire.Param) error {
	column := &p.table.Columns[position]
	if p.row[position] = c.plainCell(&column.Type, value); p.row[position] != nil || value.Kind == wire.ParamNull && column.Nullable {
		return nil
	}
	return p.writer.Set(c.context(), p.row, position, c.Literal(*value))
}

func (p *writing) finish(c *Cache, err error) (Result, error) {
	clear(p.row)
	c.info = p.writer.AppendInfo(c.info[:0], c.Session.WarningCount())
	return Result{Affected: p.writer.Affected, InsertID: p.writer.InsertID, Info: c.info}, p.writer.Finish(err)
}

// insertPlan writes a VALUES list.
type insertPlan struct {
	writing
	// given lists the columns that have values, in the table's order, and omitted marks the others.
	given   []int
	omitted []bool
	// operands holds the values of the given columns, row after row.
	operands []operand
}

func (b *binder) bindInsert(s *ast.Insert) plan {
	replace := s.Action == ast.ReplaceStr
	privileges := []sql.PrivilegeType{sql.PrivilegeType_Insert}
	if replace {
		privileges = append(privileges, sql.PrivilegeType_Delete)
	}
	values, ok := s.Rows.(*ast.AliasedValues)
	if !ok || !values.As.IsEmpty() || !b.bindTable(s.Table, privileges...) || b.hasTriggers() {
		return nil
	}
	var listed []int
	for _, name := range s.Columns {
		listed = append(listed, b.table.PositionOf(name.String()))
	}
	p := &insertPlan{writing: b.writing(s.Ignore != "", replace)}
	for position, column := range b.table.Columns {
		if s.Columns == nil && !column.Hidden {
			listed = append(listed, position)
		}
		given := slices.Contains(listed, position)
		if given && column.Generated != "" || replace && b.table.IsDynamic(position) {
			return nil
		}
		if p.omitted = append(p.omitted, !given); given {
			p.given = append(p.given, position)
		}
	}
	if len(p.given) != len(listed) || len(listed) == 0 {
		return nil // A column is unknown or named twice.
	}
	for _, tuple := range values.Values {
		if len(tuple) != len(listed) {
			return nil
		}
		for _, position := range p.given {
			o, ok := operandOf(tuple[slices.Index(listed, position)])
			if _, isBool := tuple[slices.Index(listed, position)].(ast.BoolVal); !ok || isBool && !b.table.Columns[position].Type.Kind.IsInteger() {
				return nil
			}
			p.operands = append(p.operands, o)
		}
	}
	return p
}

func (p *insertPlan) run(c *Cache, params []wire.Param, _ *wire.Writer) (Result, error) {
	for i := range p.operands {
		if _, ok := p.operands[i].value(params); !ok {
			return Result{}, ErrDeclined
		}
	}
	ctx, err := p.start(c, len(p.operands)/len(p.given))
	for operands := p.operands; len(operands) > 0 && err == nil; operands = operands[len(p.given):] {
		clear(p.row)
		for i := 0; i < len(p.given) && err == nil; i++ {
			value, _ := operands[i].value(params)
			err = p.set(c, p.given[i], &value)
		}
		if err == nil {
			err = p.writer.Insert(ctx, p.row, p.omitted)
		}
	}
	return p.finish(c, err)
}
