package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/write"
)

func (s *statement) drop(n *grammar.Drop) error {
	switch n.Object {
	case grammar.DatabaseObject:
		return s.dropDatabase(n.Names[0].Name, n.IfExists)
	case grammar.TableObject, grammar.ViewObject:
		return s.dropTables(n)
	}
	name, err := s.qualify(n.Names[0])
	if err != nil {
		return err
	}
	if n.Object == grammar.TriggerObject {
		return s.dropTrigger(name, n.IfExists)
	}
	return s.dropRoutine(n.Object, name, n.IfExists)
}

// dropTables drops tables or views.
func (s *statement) dropTables(n *grammar.Drop) error {
	var (
		seen    []place
		dropped []grammar.Name
		unknown []string
	)
	mode := engine.Shared
	if n.Object == grammar.ViewObject {
		mode = engine.Exclusive
	}
	for _, name := range n.Names {
		p, err := s.claim(name, mode, sql.PrivilegeType_Drop)
		switch {
		case err != nil:
		case slices.ContainsFunc(seen, func(other place) bool { return sameName(other.Name, p.Name) }):
			err = sqlerr.New(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", name.Name)
		case n.Object == grammar.ViewObject && p.table != nil:
			err = s.excuse(n.IfExists, p.isNot("VIEW"))
		case n.Object == grammar.ViewObject && p.view != nil:
			err = s.editDatabase(p.Database, func(d *catalog.Database) { d.Views = without(d.Views, name.Name) })
		case p.table != nil && !n.Temporary:
			dropped, err = append(dropped, p.Name), s.dropTable(p)
		case n.IfExists:
			sqlerr.Note(s.session, unknownTables(p.String()))
		default:
			unknown = append(unknown, p.String())
		}
		if seen = append(seen, p); err != nil {
			return err
		}
	}
	if unknown != nil {
		return unknownTables(unknown...)
	}
	for _, name := range dropped {
		if err := s.requireNoChildren(name); err != nil {
			return err
		}
	}
	return nil
}

func unknownTables(names ...string) error {
	return sqlerr.New(sqlerr.UnknownTable, "Unknown table '%s'", strings.Join(names, ","))
}

func without(definitions []catalog.Definition, name string) []catalog.Definition {
	return slices.DeleteFunc(definitions, func(d catalog.Definition) bool { return strings.EqualFold(d.Name, name) })
}

func (s *statement) dropTable(p place) error {
	ofTable := func(trigger catalog.Definition) bool { return trigger.Table == p.table.ID }
	if slices.ContainsFunc(p.database.Triggers, ofTable) {
		if err := s.editDatabase(p.Database, func(d *catalog.Database) { d.Triggers = slices.DeleteFunc(d.Triggers, ofTable) }); err != nil {
			return err
		}
	}
	s.change.DropTable(p.table)
	return nil
}

func (s *statement) truncate(n *grammar.Truncate) error {
	p, err := s.claim(n.Table, engine.Shared, sql.PrivilegeType_Drop)
	if err != nil {
		return err
	}
	if p.table == nil {
		return p.missing()
	}
	for _, l := range write.Children(s.change.Catalog(), p.table) {
		if l.Child.ID != p.table.ID && s.session.Variables().ForeignKeyChecks {
			return sqlerr.New(sqlerr.TruncateReferenced, "Cannot truncate a table referenced in a foreign key constraint (%s, CONSTRAINT %s)",
				s.nameOf(l.Child), grammar.QuoteName(l.Key.Name))
		}
	}
	return s.change.TruncateTable(s.ctx, p.table)
}
