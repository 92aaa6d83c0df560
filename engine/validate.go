package engine

import (
	"slices"
	"strings"

	"cellar/catalog"
)

// MustLast says why the passing of time must never empty a column, as in "is indexed", or returns "".
// The columns of a foreign key are always indexed.
func MustLast(t *catalog.Table, position int) string {
	switch c := &t.Columns[position]; {
	case !c.Nullable:
		return "is NOT NULL"
	case t.Indexed(c.ID):
		return "is indexed"
	case c.Generated != "":
		return "is generated"
	case t.Expiry.At == c.ID:
		return "says when the row expires"
	}
	return ""
}

// checkTable holds a definition to the rules of families and expiry.
func checkTable(t *catalog.Table) error {
	if len(t.Families) > MaxFamilies {
		return schemaErrorf("Table '%s' has too many families: the limit is %d", t.Name, MaxFamilies)
	}
	for i := range t.Families {
		if err := checkFamily(t, &t.Families[i]); err != nil {
			return err
		}
	}
	for i, c := range t.Columns {
		f := t.Family(c.Family)
		if f == nil || t.InKey(c.ID) && f.ID != 0 {
			return schemaErrorf("Column '%s' cannot be in that family: a key column belongs to the row, and any other to a family that exists", c.Name)
		}
		if reason := MustLast(t, i); reason != "" && f.Empties() && !t.InKey(c.ID) {
			return schemaErrorf("The TTL of family '%s' could empty column '%s', which %s", f.Name, c.Name, reason)
		}
	}
	if t.Expiry.At == 0 {
		return nil
	}
	timeKinds := []catalog.Kind{catalog.KindDate, catalog.KindDatetime, catalog.KindTimestamp}
	if position := t.Position(t.Expiry.At); position < 0 || !slices.Contains(timeKinds, t.Columns[position].Type.Kind) {
		return schemaErrorf("EXPIRE ROWS AT needs a DATE, DATETIME or TIMESTAMP column of table '%s'", t.Name)
	}
	return nil
}

func checkFamily(t *catalog.Table, f *catalog.Family) error {
	switch {
	case f.Versions < 1:
		return schemaErrorf("Family '%s' must keep at least one version", f.Name)
	case f.MinVersions > f.Versions:
		return schemaErrorf("Family '%s' has MIN_VERSIONS %d, which is above its VERSIONS %d", f.Name, f.MinVersions, f.Versions)
	case !f.Dynamic:
		return nil
	}
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c catalog.Column) bool { return c.Family != f.ID })
	if f.ID == 0 || len(columns) != 1 || !strings.EqualFold(columns[0].Name, f.Name) || columns[0].Type.Kind != catalog.KindJSON {
		return schemaErrorf("Dynamic family '%s' must have one column, a JSON column of that name", f.Name)
	}
	if reason := MustLast(t, t.Position(columns[0].ID)); reason != "" {
		return schemaErrorf("Column '%s' cannot be a dynamic family, which is NULL when empty, because it %s", f.Name, reason)
	}
	return nil
}

// checkParents refuses a foreign key of or to the changed tables whose parent's rows expire.
func checkParents(c *catalog.Catalog, changed map[catalog.ID]*table) error {
	refuse := func(parent, child *catalog.Table) error {
		return schemaErrorf("The rows of table '%s' cannot expire, because a foreign key of table '%s' refers to them", parent.Name, child.Name)
	}
	for _, t := range changed {
		if t == nil {
			continue
		}
		if children := c.Children(c.DatabaseByID(t.Database).Name, t.Name); t.rowsExpire() && len(children) > 0 {
			return refuse(t.Table, children[0])
		}
		for _, key := range t.ForeignKeys {
			if d := c.Database(key.ParentDatabase); d != nil {
				if parent := c.Table(d.ID, key.ParentTable); parent != nil && parent.Expiry != (catalog.RowExpiry{}) {
					return refuse(parent, t.Table)
				}
			}
		}
	}
	return nil
}
