package adapter

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/write"
)

// Explanation is a plan as EXPLAIN shows it.
type Explanation struct {
	// Tables has a row of TablesSchema for each table that is read.
	Tables []sql.Row
	// Tree has a line for each step.
	Tree []string
	// ReadsAll is set if no key narrows the read of the first table.
	ReadsAll bool

	queries int
}

// TablesSchema holds the columns of MySQL's traditional EXPLAIN, which tools parse.
var TablesSchema = func() (schema sql.Schema) {
	for _, name := range strings.Fields("id select_type table partitions type possible_keys key key_len ref rows filtered Extra") {
		schema = append(schema, &sql.Column{Name: name, Type: types.Text, Nullable: true})
	}
	schema[0].Type, schema[9].Type, schema[10].Type = types.Uint64, types.Uint64, types.Float64
	return schema
}()

// place is where a node stands in the plan.
type place struct {
	query, depth     int
	kind, alias      string
	filtered, sorted bool
}

// Explain describes how a dry plan would read its tables.
func Explain(ctx *sql.Context, node sql.Node) (*Explanation, error) {
	e := &Explanation{queries: 1}
	at := place{query: 1, kind: "SIMPLE"}
	switch n := node.(type) {
	case *plan.Update:
		at.kind = "UPDATE"
	case *plan.DeleteFrom:
		at.kind = "DELETE"
	case *plan.InsertInto:
		at.kind, node = "INSERT", n.Source.Children()[0]
	}
	if err := e.visit(ctx, node, at); err != nil {
		return nil, err
	}
	if e.Tables == nil {
		e.Tables = []sql.Row{{uint64(1), at.kind, nil, nil, nil, nil, nil, nil, nil, nil, nil, "No tables used"}}
	}
	return e, nil
}

func (e *Explanation) visit(ctx *sql.Context, node sql.Node, at place) error {
	if better, err := optimize(ctx, node, true); err != nil {
		return err
	} else if better != nil {
		return e.visit(ctx, better, at)
	}
	title, _, _ := strings.Cut(node.String(), "\n")
	switch n := node.(type) {
	case *plan.TableAlias:
		at.alias = n.Name()
		return e.visit(ctx, n.Child, at)
	case sql.TableNode:
		if t, ok := n.UnderlyingTable().(*table); ok {
			e.addTable(ctx, t, n, at)
			return nil
		}
	case *plan.Filter:
		at.filtered, title = true, "Filter: "+n.Expression.String()
	case *plan.Sort, *plan.TopN:
		at.sorted = true
	case *plan.SubqueryAlias:
		at = e.nested(at, "DERIVED")
	}
	e.addLine(at, title)
	at.depth++
	for _, child := range node.Children() {
		if err := e.visit(ctx, child, at); err != nil {
			return err
		}
		// As in MySQL, a join's sort is told of its first table.
		at.sorted = false
	}
	return e.visitSubqueries(ctx, node, at)
}

func (e *Explanation) visitSubqueries(ctx *sql.Context, node sql.Node, at place) (err error) {
	holder, ok := node.(sql.Expressioner)
	if !ok {
		return nil
	}
	for _, expression := range holder.Expressions() {
		transform.InspectExpr(ctx, expression, func(ctx *sql.Context, expression sql.Expression) bool {
			if subquery, ok := expression.(*plan.Subquery); ok && err == nil {
				err = e.visit(ctx, subquery.Query, e.nested(at, "SUBQUERY"))
			}
			return false
		})
	}
	return err
}

func (e *Explanation) nested(at place, kind string) place {
	e.queries++
	return place{query: e.queries, depth: at.depth, kind: kind}
}

func (e *Explanation) addLine(at place, text string) {
	e.Tree = append(e.Tree, strings.Repeat("    ", at.depth)+"-> "+text)
}

func (e *Explanation) addTable(ctx *sql.Context, t *table, node sql.TableNode, at place) {
	a := t.access
	lookup, joined := node.(*plan.IndexedTableAccess)
	if joined {
		i, b := lookup.Index().(*index), box{}
		for part := range lookup.Expressions() {
			// Any value shows the shape of the read.
			zero, _ := columns.Zero(ctx, &i.column(part).Type)
			if b[i.position(part)] = []interval{point(zero)}; t.cells && i.position(part) == t.cellPosition(write.FamilyColumn) {
				delete(b, i.position(part))
			}
		}
		a = i.lookupOf(b)
	} else if a == nil {
		a = &access{index: t.rowKey(), share: 1}
	}
	e.ReadsAll = e.ReadsAll || e.Tables == nil && a.ranges == nil
	method, title := a.method(joined)
	name, notes := cmp.Or(at.alias, t.Name()), t.notes(a)
	var key any
	if title += " on " + name; method != "ALL" && method != nil {
		key, title = a.index.ID(), title+" using "+a.index.ID()
	}
	e.addLine(at, strings.Join(append([]string{title}, notes...), "; "))
	if at.filtered && method != nil {
		notes = append([]string{"Using where"}, notes...)
	}
	if at.sorted {
		notes = append(notes, "Using filesort")
	}
	var extra any
	if notes != nil {
		extra = strings.Join(notes, "; ")
	}
	rows := max(uint64(float64(t.database.engine.EstimateRows(t.descriptor))*a.share), uint64(len(a.ranges)))
	e.Tables = append(e.Tables, sql.Row{uint64(at.query), at.kind, name, nil, method, key, key, nil, nil, rows, 100.0, extra})
}

// method names a way of reading as the type column does, and in words.
func (a *access) method(joined bool) (method any, title string) {
	switch {
	case a.impossible():
		return nil, "No read"
	case a.ranges == nil && !a.ordered:
		return "ALL", "Table scan"
	case a.ranges == nil:
		return "index", "Index scan"
	case len(a.ranges) > 1 || a.ranges[0].Low.Kind != engine.Unbounded:
		return "range", "Index range scan"
	case !a.index.findsOne(a.ranges[0]):
		return "ref", "Index lookup"
	case joined:
		return "eq_ref", "Single-row index lookup"
	}
	return "const", "Single-row index lookup"
}

// notes tells the direction of a read, and what it seeks within each row.
func (t *table) notes(a *access) (notes []string) {
	if a.impossible() {
		return []string{"Impossible WHERE"}
	}
	if a.reverse || a.cells.Reverse {
		notes = append(notes, "Backward index scan")
	}
	if t.cells {
		if a.cells.Families != nil {
			notes = append(notes, "Families: "+strings.Join(a.cells.Families, ", "))
		}
		if a.cells.Qualifiers != nil {
			notes = append(notes, fmt.Sprintf("Qualifier seeks: %d", len(a.cells.Qualifiers)))
		}
		if a.cells.MinVersion != nil || a.cells.MaxVersion != nil {
			notes = append(notes, "Version seek")
		}
		return notes
	}
	var scan engine.Scan
	t.narrowScan(&scan, t.positions())
	for _, position := range scan.Columns {
		if keys, narrowed := scan.Qualifiers[position]; narrowed {
			notes = append(notes, fmt.Sprintf("Keys of %s: %q", t.shape.Columns[position].Name, keys))
		} else if t.descriptor.IsDynamic(position) {
			notes = append(notes, "All keys of "+t.shape.Columns[position].Name)
		}
	}
	return notes
}
