package write

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/usage"
)

// A dynamic family may hold millions of keys. A writer reads only those that the statement, the
// table's rules and its triggers observe; the engine leaves the others as they are.

func hasDynamicFamily(t *catalog.Table) bool {
	return slices.ContainsFunc(t.Families, func(f catalog.Family) bool { return f.Dynamic })
}

// AddUsage counts in u what writing t observes, beyond the statement itself. rewritesCells is set
// for an UPDATE of t__cells.
func AddUsage(u *usage.Usage, c *catalog.Catalog, t *catalog.Table, rewritesCells bool) error {
	for column, name := range cellColumnNames {
		if column <= VersionColumn || rewritesCells && column == expiryColumn {
			u.AddColumn(name)
		}
	}
	for _, part := range t.Key {
		u.AddColumn(t.Columns[t.Position(part.Column)].Name)
	}
	if !hasDynamicFamily(t) {
		return nil
	}
	triggers, err := programs.Triggers(c, t)
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		u.Add(trigger.Body)
	}
	return addRules(u, t)
}

// addRules counts what t's generated columns and checks observe.
func addRules(u *usage.Usage, t *catalog.Table) error {
	var texts []string
	for i := range t.Columns {
		texts = append(texts, t.Columns[i].Generated)
	}
	for _, c := range t.Checks {
		texts = append(texts, c.Expression)
	}
	for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
		if err := u.AddExpression(text); err != nil {
			return err
		}
	}
	return nil
}

// narrow makes the writer read no more of the dynamic families than u observes.
func (w *Writer) narrow(u *usage.Usage) {
	if !hasDynamicFamily(w.table) {
		return
	}
	all := make([]int, len(w.table.Columns))
	for i := range all {
		all[i] = i
	}
	w.columns, w.qualifiers = u.Narrow(w.table, all, true)
	w.narrowed = len(w.columns) < len(all) || w.qualifiers != nil
}

// emptyToNull lets the table's rules see a dynamic family that is left without keys as it will read.
// old is nil for a new row.
func (w *Writer) emptyToNull(ctx *sql.Context, old, row engine.Row) error {
	for position, cell := range row {
		if string(cell) != "{}" || !w.table.IsDynamic(position) {
			continue
		}
		if read, partial := w.qualifiers[position]; partial && old != nil {
			if others, err := w.hasOtherKeys(ctx, old, position, read); err != nil {
				return err
			} else if others {
				continue
			}
		}
		row[position] = nil
	}
	return nil
}

func (w *Writer) hasOtherKeys(ctx *sql.Context, key engine.Row, position int, read []string) (bool, error) {
	family := w.table.Family(w.table.Columns[position].Family)
	cursor := w.session.Txn.ScanCells(w.table, w.scanOf(key), engine.CellFilter{Families: []string{family.Name}})
	for first, previous := true, ""; ; first = false {
		cell, err := cursor.Next(ctx)
		if cell == nil {
			return false, err
		}
		if newest := first || cell.Qualifier != previous; newest && cell.Value != nil && !slices.Contains(read, cell.Qualifier) {
			return true, nil
		}
		previous = cell.Qualifier
	}
}

// cascadeWriter returns a writer for the referential actions on t.
func (w *Writer) cascadeWriter(ctx *sql.Context, t *catalog.Table) (*Writer, error) {
	if err := w.session.Use(ctx, t, true); err != nil {
		return nil, err
	}
	child, u := NewWriter(w.session, w.compiler, t), usage.New(nil)
	child.lenient = false
	if !hasDynamicFamily(t) {
		return child, nil
	}
	err := addRules(u, t)
	child.narrow(u)
	return child, err
}
