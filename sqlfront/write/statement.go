package write

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// Outcome is what a statement did, apart from the work of its triggers.
type Outcome struct {
	// CountMatches makes Affected count the rows that an update found, changed or not.
	CountMatches bool

	Affected uint64
	InsertID uint64

	started bool
	// info describes the statement for its OK packet, up to the warnings.
	info string
	// lastInsertID is what LAST_INSERT_ID() is to return afterwards.
	lastInsertID uint64
	// setsInsertID is set if the statement calls LAST_INSERT_ID(value).
	setsInsertID bool
}

type outcomeKey struct{}

// Run executes a planned INSERT, REPLACE, UPDATE or DELETE and fills in the outcome.
func (o *Outcome) Run(ctx *sql.Context, builder sql.NodeExecBuilder, node sql.Node) error {
	s := session.Of(ctx)
	o.lastInsertID = uint64(s.GetLastQueryInfo().LastInsertId.Load())
	ctx = ctx.WithContext(context.WithValue(ctx.Context, outcomeKey{}, o))
	rows, err := builder.Build(ctx, node, nil)
	if err != nil {
		return err
	}
	for err == nil {
		_, err = rows.Next(ctx)
	}
	if closeErr := rows.Close(ctx); err == io.EOF {
		err = closeErr
	}
	if !o.setsInsertID {
		s.RecordInsertID(o.lastInsertID)
	} else if o.InsertID == 0 {
		o.InsertID = uint64(s.GetLastQueryInfo().LastInsertId.Load())
	}
	return err
}

// Info returns the text of the statement's OK packet.
func (o *Outcome) Info(warnings uint16) []byte {
	if o.info == "" {
		return nil
	}
	return fmt.Appendf(nil, "%s  Warnings: %d", o.info, warnings)
}

// claimOutcome returns where a node that is about to run keeps its counts, and whether it is
// the statement itself, which is built before any statement of a trigger.
func claimOutcome(ctx *sql.Context) (o *Outcome, outermost bool) {
	if o, ok := ctx.Value(outcomeKey{}).(*Outcome); ok && !o.started {
		o.started = true
		return o, true
	}
	return &Outcome{}, false
}

// Build returns the iterator of a node that writes, or nil for any other node.
// builder builds its children, and row is the scope of a trigger.
func Build(ctx *sql.Context, builder sql.NodeExecBuilder, node sql.Node, row sql.Row) (sql.RowIter, error) {
	switch n := node.(type) {
	case *plan.InsertInto:
		return buildInsert(ctx, builder, n, row)
	case *plan.Update:
		return buildUpdate(ctx, builder, n, row)
	case *plan.UpdateJoin:
		return builder.Build(ctx, n.Child, row)
	case *plan.UpdateSource:
		return buildAssignments(ctx, builder, n, row)
	case *plan.DeleteFrom:
		return buildDelete(ctx, builder, n, row)
	}
	return nil, nil
}

// buildSource builds the rows that a statement acts on. A statement of a trigger sees its own
// writes, so it reads all of them first.
func buildSource(ctx *sql.Context, builder sql.NodeExecBuilder, node sql.Node, row sql.Row, outermost bool) (sql.RowIter, error) {
	source, err := builder.Build(ctx, node, row)
	if _, fires := node.(*plan.TriggerExecutor); err != nil || outermost || fires {
		return source, err
	}
	rows, err := sql.RowIterToRows(ctx, source)
	return sql.RowsToRowIter(rows...), err
}

// nextRow is source.Next that notices KILL even when no table is read.
func nextRow(ctx *sql.Context, source sql.RowIter) (sql.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return source.Next(ctx)
}

// Table is a table in a plan that this package can write.
type Table interface {
	// Writer returns a new writer, or nil if the table is read-only.
	Writer(*sql.Context) *Writer
}

// writerOf returns a new writer of the table that node reads, or nil if that is not a stored table.
func writerOf(ctx *sql.Context, node sql.Node) *Writer {
	table, err := plan.GetUpdatable(node)
	if err != nil {
		return nil
	}
	if stored, ok := table.(Table); ok {
		return stored.Writer(ctx)
	}
	return nil
}

// target is a table that a statement changes, and where its columns stand in the statement's rows.
type target struct {
	*Writer
	// fromEnd counts back to the first column, since a trigger's scope may precede the row.
	fromEnd int
}

func (t target) values(row sql.Row) sql.Row {
	return row[len(row)-t.fromEnd:][:len(t.table.Columns)]
}

// findTarget locates the table called name among those that source reads.
func findTarget(ctx *sql.Context, source sql.Node, name, verb string) (target, error) {
	var w *Writer
	var search func(sql.Node)
	search = func(node sql.Node) {
		switch n := node.(type) {
		case *plan.TableAlias, *plan.ResolvedTable, *plan.IndexedTableAccess, *plan.SubqueryAlias:
			if w == nil && strings.EqualFold(n.(sql.Nameable).Name(), name) {
				w = writerOf(ctx, n)
			}
		default:
			for _, child := range node.Children() {
				search(child)
			}
		}
	}
	search(source)
	schema := source.Schema(ctx)
	first := slices.IndexFunc(schema, func(c *sql.Column) bool { return strings.EqualFold(c.Source, name) })
	if w == nil || first < 0 || len(schema)-first < len(w.table.Columns) {
		return target{}, sqlerr.New(sqlerr.NotUpdatable, "The target table %s of the %s is not updatable", name, verb)
	}
	return target{w, len(schema) - first}, nil
}

// assign evaluates one `column = value` on row and returns the value as the column at position holds it.
func (w *Writer) assign(ctx *sql.Context, set *expression.SetField, position int, row sql.Row) (any, error) {
	c := &w.table.Columns[position]
	if c.Generated != "" {
		return nil, nil
	}
	value, err := set.RightChild.Eval(ctx, row)
	if value == nil || err != nil {
		return nil, err
	}
	cell, err := w.store(ctx, position, value, set.RightChild.Type(ctx))
	if err != nil {
		return nil, err
	}
	return columns.Value(ctx, &c.Type, cell)
}

func callsLastInsertID(ctx *sql.Context, expressions []sql.Expression) bool {
	return slices.ContainsFunc(expressions, func(e sql.Expression) bool {
		return transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			call, ok := e.(*function.LastInsertId)
			return ok && call.Child != nil
		})
	})
}

func (w *Writer) triggers() []catalog.Definition {
	all := w.session.Txn.Catalog().DatabaseByID(w.table.Database).Triggers
	return slices.DeleteFunc(slices.Clone(all), func(d catalog.Definition) bool { return d.Table != w.table.ID })
}

// refuseTriggers fails if the table has a trigger for an event that the library would not fire it for.
func (w *Writer) refuseTriggers(ctx *sql.Context, event, statement string) error {
	for _, trigger := range w.triggers() {
		parsed, err := w.compiler.ParseDefinition(ctx, trigger)
		if err != nil {
			return err
		}
		if create, ok := parsed.(*ast.DDL); ok && strings.EqualFold(create.TriggerSpec.Event, event) {
			return sqlerr.Unsupported(fmt.Sprintf("%s on a table with %s triggers", statement, strings.ToUpper(event)))
		}
	}
	return nil
}
