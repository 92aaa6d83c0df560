package write

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
)

// Statement is one run of an INSERT, REPLACE, UPDATE or DELETE.
type Statement struct {
	Compiler *columns.Compiler
	// Builder builds the iterators of the rows that the statement reads.
	Builder sql.NodeExecBuilder
	// Runner runs the statements of triggers.
	Runner programs.Runner
	// Usage is what the statement's scans were narrowed to.
	Usage *usage.Usage
	// CountMatches makes Affected count the rows that an update found, changed or not.
	CountMatches bool
	// Returning asks for Returned.
	Returning bool
	// OverwriteDenied, if not nil, refuses a put to a cell that exists.
	OverwriteDenied error

	// Affected and InsertID leave out the work of triggers.
	Affected, InsertID uint64
	// Returned holds the rows as they were written, or as they were before a delete.
	Returned []sql.Row

	// info describes the statement for its OK packet, up to the warnings.
	info string
}

// Table is a table in a plan that this package can write.
type Table interface {
	// Stored returns the table's descriptor, and whether the plan means its cells.
	Stored() (t *catalog.Table, cells bool)
}

// Run executes the planned statement.
func (s *Statement) Run(ctx *sql.Context, node sql.Node) (err error) {
	ignore := false
	switch n := node.(type) {
	case *plan.InsertInto:
		ignore, err = n.Ignore, s.insert(ctx, n)
	case *plan.Update:
		ignore, err = n.Ignore, s.update(ctx, n)
	case *plan.DeleteFrom:
		err = s.delete(ctx, n)
	default:
		return fmt.Errorf("internal error: %T does not write", node)
	}
	return strictOutcome(session.Of(ctx), ignore, err)
}

// strictOutcome turns a warning that strict mode forbids into the statement's error.
func strictOutcome(s *session.Session, ignore bool, err error) error {
	// A NULL that was refused may have come from the division that was warned of.
	if strict := s.StrictError(); strict != nil && !ignore && (err == nil || sqlerr.Is(err, sqlerr.BadNull)) {
		return strict
	}
	return err
}

// Info returns the text of the statement's OK packet.
func (s *Statement) Info(warnings uint16) []byte { return s.AppendInfo(nil, warnings) }

// AppendInfo appends that text.
func (s *Statement) AppendInfo(dst []byte, warnings uint16) []byte {
	if s.info == "" {
		return dst
	}
	return strconv.AppendUint(append(append(dst, s.info...), "  Warnings: "...), uint64(warnings), 10)
}

// eachRow passes the rows of node to act.
func (s *Statement) eachRow(ctx *sql.Context, node sql.Node, act func(sql.Row) error) error {
	source, err := s.Builder.Build(ctx, node, nil)
	if err != nil {
		return err
	}
	if programs.InTrigger(ctx) {
		// These scans see the statement's own writes, so they must end before it makes any.
		rows, err := sql.RowIterToRows(ctx, source)
		if err != nil {
			return err
		}
		source = sql.RowsToRowIter(rows...)
	}
	for err == nil {
		var row sql.Row
		if row, err = source.Next(ctx); err == nil {
			// KILL is noticed even if no table is read.
			err = cmp.Or(act(row), ctx.Err())
		}
	}
	if closeErr := source.Close(ctx); errors.Is(err, io.EOF) {
		return closeErr
	}
	return err
}

// target is a table that a statement changes, and where its columns start in the statement's rows.
type target struct {
	*Writer
	// cells is set if the statement names the table's cells.
	cells *cellWriter
	first int
}

func (t target) values(row sql.Row) sql.Row { return row[t.first:] }

// targetOf returns a new writer of the table that node reads.
func (s *Statement) targetOf(ctx *sql.Context, node sql.Node, name, verb string) (target, error) {
	updatable, _ := plan.GetUpdatable(node)
	table, ok := updatable.(Table)
	if !ok {
		return target{}, sqlerr.New(sqlerr.NotUpdatable, "The target table %s of the %s is not updatable", name, verb)
	}
	descriptor, cells := table.Stored()
	if programs.FiredFor(ctx, descriptor) {
		return target{}, sqlerr.New(sqlerr.TriggerTableInUse,
			"Can't update table '%s' in stored function/trigger because it is already used by statement which invoked this stored function/trigger.", descriptor.Name)
	}
	t := target{Writer: NewWriter(session.Of(ctx), s.Compiler, descriptor)}
	t.statement = s
	t.narrow(s.Usage)
	if cells {
		t.lenient, t.cells = false, &cellWriter{Writer: t.Writer}
	}
	var err error
	t.triggers, err = programs.Triggers(t.session.Txn.Catalog(), descriptor)
	return t, err
}

// findTarget locates the table called name among those that source reads.
func (s *Statement) findTarget(ctx *sql.Context, source sql.Node, name, verb string) (target, error) {
	node := findNamed(source, name)
	t, err := s.targetOf(ctx, node, name, verb)
	if err != nil {
		return t, err
	}
	firstID, _ := node.(plan.TableIdNode).Columns().Next(1)
	if t.first = positionIn(ctx, source, firstID); t.first < 0 {
		return t, fmt.Errorf("internal error: the plan does not yield the rows of %s", name)
	}
	return t, nil
}

// positionIn returns where a table's first column stands in the rows of node, or -1. It goes by id,
// since the projections that join planning adds forget aliases.
func positionIn(ctx *sql.Context, node sql.Node, id sql.ColumnId) int {
	switch n := node.(type) {
	case plan.TableIdNode:
		if n.Columns().Contains(id) {
			return 0
		}
		return -1
	case *plan.Project:
		return slices.IndexFunc(n.Projections, func(e sql.Expression) bool {
			field, ok := e.(*expression.GetField)
			return ok && field.Id() == id
		})
	}
	before := 0
	for _, child := range node.Children() {
		if position := positionIn(ctx, child, id); position >= 0 {
			return before + position
		}
		before += len(child.Schema(ctx))
	}
	return -1
}

// findNamed returns a node that cannot be written if there is no table of that name.
func findNamed(node sql.Node, name string) sql.Node {
	switch node.(type) {
	case *plan.TableAlias, *plan.ResolvedTable, *plan.IndexedTableAccess:
		if strings.EqualFold(node.(sql.Nameable).Name(), name) {
			return node
		}
	case *plan.SubqueryAlias:
	default:
		for _, child := range node.Children() {
			if found := findNamed(child, name); found != plan.NothingImpl {
				return found
			}
		}
	}
	return plan.NothingImpl
}

// reportInsertID puts the value that the statement gave to LAST_INSERT_ID(value) in its OK packet.
func (s *Statement) reportInsertID(ctx *sql.Context, expressions []sql.Expression) {
	called := slices.ContainsFunc(expressions, func(e sql.Expression) bool {
		return transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			call, ok := e.(*function.LastInsertId)
			return ok && call.Child != nil
		})
	})
	if called {
		s.InsertID = uint64(ctx.GetLastQueryInfo().LastInsertId.Load())
	}
}

// isDefault reports whether e is the keyword DEFAULT.
func isDefault(e sql.Expression) bool {
	_, ok := e.(*expression.Wrapper)
	return ok
}
