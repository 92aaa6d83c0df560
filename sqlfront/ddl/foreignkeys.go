package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/write"
)

func parentOf(key catalog.ForeignKey) grammar.Name {
	return grammar.Name{Database: key.ParentDatabase, Name: key.ParentTable}
}

func changesChild(key catalog.ForeignKey) bool {
	return key.OnDelete == write.SetNull || key.OnUpdate == write.SetNull || key.OnUpdate == write.Cascade
}

func (d *draft) addForeignKeys(given []grammar.ForeignKey) error {
	for _, g := range given {
		key := catalog.ForeignKey{
			Name:           cmp.Or(g.Name, nextName(d.Name+foreignKeyInfix, foreignKeyNames(d.Table))),
			ParentDatabase: cmp.Or(g.Parent.Database, d.database.Name), ParentTable: g.Parent.Name, ParentColumns: slices.Clone(g.ParentColumns),
			OnUpdate: g.OnUpdate, OnDelete: g.OnDelete,
		}
		for _, name := range g.Columns {
			key.Columns = append(key.Columns, d.Columns[d.PositionOf(name)].ID) // its index has found them
		}
		if err := checkName(key.Name, "constraint", sqlerr.BadIndexName); err != nil {
			return err
		}
		if err := d.resolveParent(&key); err != nil {
			return err
		}
		if len(key.Columns) != len(key.ParentColumns) {
			return sqlerr.New(sqlerr.BadForeignKey, "Incorrect foreign key definition for '%s': Key reference and table reference don't match",
				cmp.Or(g.Name, "foreign key without name"))
		}
		d.ForeignKeys, d.addedKeys = append(d.ForeignKeys, key), append(d.addedKeys, key.Name)
	}
	slices.SortStableFunc(d.ForeignKeys, func(a, b catalog.ForeignKey) int { return strings.Compare(catalog.Fold(a.Name), catalog.Fold(b.Name)) })
	for _, key := range d.ForeignKeys {
		if err := d.checkChildColumns(key); err != nil {
			return err
		}
	}
	return nil
}

// resolveParent locks a new key's parent, and spells its names as the parent does.
func (d *draft) resolveParent(key *catalog.ForeignKey) error {
	p, err := d.claim(parentOf(*key), engine.Shared, sql.PrivilegeType_References)
	if err != nil {
		return err
	}
	if sameName(p.Name, grammar.Name{Database: d.database.Name, Name: d.Name}) {
		p.table = d.Table
	}
	if p.table == nil {
		if d.session.Variables().ForeignKeyChecks {
			return sqlerr.New(sqlerr.NoParentTable, "Failed to open the referenced table '%s'", key.ParentTable)
		}
		return nil
	}
	key.ParentDatabase, key.ParentTable = p.database.Name, p.table.Name
	for i, name := range key.ParentColumns {
		if position := p.table.PositionOf(name); position >= 0 {
			key.ParentColumns[i] = p.table.Columns[position].Name
		}
	}
	if key.ParentColumns == nil && !p.table.Keyless() {
		for _, part := range p.table.Key {
			key.ParentColumns = append(key.ParentColumns, p.table.Columns[p.table.Position(part.Column)].Name)
		}
	}
	return nil
}

func (d *draft) checkChildColumns(key catalog.ForeignKey) error {
	var positions []int
	for _, id := range key.Columns {
		c := d.column(id)
		switch {
		case !c.Nullable && (key.OnDelete == write.SetNull || key.OnUpdate == write.SetNull):
			return sqlerr.New(sqlerr.SetNullOnNotNull, "Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL", c.Name, key.Name)
		case c.Generated != "" && changesChild(key):
			return sqlerr.New(sqlerr.GeneratedForeignKey, "Cannot define foreign key with ON UPDATE CASCADE or SET NULL on a generated column.")
		}
		positions = append(positions, d.Position(id))
	}
	if _, found := write.IndexOn(d.Table, positions); !found {
		return indexNeeded(d.old, key.Columns)
	}
	return nil
}

func partsOf(columns []catalog.ColumnID) (parts []catalog.KeyPart) {
	for _, id := range columns {
		parts = append(parts, catalog.KeyPart{Column: id})
	}
	return parts
}

// indexNeeded names the index of old that a foreign key on the columns has lost.
func indexNeeded(old *catalog.Table, columns []catalog.ColumnID) error {
	name := grammar.PrimaryName
	if i := slices.IndexFunc(old.Indexes, func(i catalog.Index) bool { return startsWith(i.Parts, partsOf(columns)) }); i >= 0 {
		name = old.Indexes[i].Name
	}
	return sqlerr.New(sqlerr.IndexNeeded, "Cannot drop index '%s': needed in a foreign key constraint", name)
}

// editChildren locks each table with a foreign key to the parent, and saves it if edit changes such a key.
func (s *statement) editChildren(parent grammar.Name, edit func(*catalog.Table, *catalog.ForeignKey) (changed bool, err error)) error {
	for _, child := range s.change.Catalog().Children(parent.Database, parent.Name) {
		p, err := s.lock(s.nameOf(child), engine.Shared)
		if err != nil {
			return err
		}
		if p.table == nil {
			return engine.ErrSchemaChanged
		}
		next, changed := p.table.Clone(), false
		for i := range next.ForeignKeys {
			if sameName(parentOf(next.ForeignKeys[i]), parent) {
				changedKey, err := edit(next, &next.ForeignKeys[i])
				if err != nil {
					return err
				}
				changed = changed || changedKey
			}
		}
		if changed {
			if _, err := s.change.AlterTable(s.ctx, next, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// followColumns keeps the foreign keys that name the table as their parent on the same columns.
func (d *draft) followColumns() error {
	if !slices.ContainsFunc(d.old.Columns, func(c catalog.Column) bool {
		return !c.Hidden && (d.Position(c.ID) < 0 || d.column(c.ID).Name != c.Name)
	}) {
		return nil
	}
	return d.editChildren(d.nameOf(d.old), func(child *catalog.Table, key *catalog.ForeignKey) (changed bool, err error) {
		if child.ID == d.ID && slices.Contains(d.addedKeys, key.Name) {
			return false, nil
		}
		for i, name := range key.ParentColumns {
			position := d.old.PositionOf(name)
			if position < 0 {
				continue
			}
			id := d.old.Columns[position].ID
			if d.Position(id) < 0 {
				return false, sqlerr.New(sqlerr.ColumnInParentKey, "Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'", name, key.Name, child.Name)
			}
			key.ParentColumns[i] = d.column(id).Name
			changed = changed || key.ParentColumns[i] != name
		}
		return changed, nil
	})
}

// checkLinks holds both ends of each foreign key from or to a table to each other. old is the table
// before the statement, or nil if it is new to its name.
func (s *statement) checkLinks(id catalog.ID, old *catalog.Table) error {
	c := s.change.Catalog()
	t := c.TableByID(id)
	for _, l := range slices.Concat(write.Parents(c, t), write.Children(c, t)) {
		parent := find(c, parentOf(*l.Key)).table
		if parent == nil {
			continue
		}
		var ids []catalog.ColumnID
		for i, name := range l.Key.ParentColumns {
			if l.ParentColumns[i] < 0 {
				return sqlerr.New(sqlerr.NoParentColumn, "Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the referenced table '%s'",
					name, l.Key.Name, parent.Name)
			}
			from, to := &l.Child.Columns[l.ChildColumns[i]], &parent.Columns[l.ParentColumns[i]]
			if !compatible(&from.Type, &to.Type) && !s.isHalfConverted(old, &from.Type, &to.Type) {
				return sqlerr.New(sqlerr.IncompatibleForeignKey, "Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible.",
					from.Name, to.Name, l.Key.Name)
			}
			ids = append(ids, to.ID)
		}
		if slices.ContainsFunc(describe.Indexes(parent), func(i catalog.Index) bool {
			return i.Unique && len(i.Parts) == len(ids) && startsWith(i.Parts, partsOf(ids))
		}) {
			continue
		}
		if old != nil && parent.ID == old.ID && (l.Child.ID != old.ID || slices.Contains(foreignKeyNames(old), l.Key.Name)) {
			return indexNeeded(old, ids)
		}
		return sqlerr.New(sqlerr.NoParentKey, "Failed to add the foreign key constraint. Missing unique key for constraint '%s' in the referenced table '%s'", l.Key.Name, parent.Name)
	}
	return s.requireUniqueConstraints(t)
}

// isHalfConverted allows what MySQL does without foreign_key_checks: converting the text of one table
// of a pair, with the other to follow. Text is UTF-8 in every character set, so the cells still match.
func (s *statement) isHalfConverted(old *catalog.Table, a, b *catalog.Type) bool {
	return old != nil && !s.session.Variables().ForeignKeyChecks && a.Kind.IsText() && b.Kind.IsText()
}

// compatible reports whether a cell of either type is one of the other, but for its length.
func compatible(a, b *catalog.Type) bool {
	switch {
	case a.Kind.IsText() && b.Kind.IsText(), a.Kind.IsBinary() && b.Kind.IsBinary():
		return a.Collation == b.Collation
	case a.Kind.IsInteger():
		return a.Kind == b.Kind && a.Unsigned == b.Unsigned
	}
	return a.Equal(b)
}

// requireNoChildren fails if a foreign key still names a table that the change has dropped.
func (s *statement) requireNoChildren(parent grammar.Name) error {
	if !s.session.Variables().ForeignKeyChecks {
		return nil
	}
	for _, child := range s.change.Catalog().Children(parent.Database, parent.Name) {
		i := slices.IndexFunc(child.ForeignKeys, func(key catalog.ForeignKey) bool { return sameName(parentOf(key), parent) })
		return sqlerr.New(sqlerr.DropReferenced, "Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'.",
			parent.Name, child.ForeignKeys[i].Name, child.Name)
	}
	return nil
}
