package ddl

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

func (s *statement) defineDatabase(n *grammar.Database) error {
	name, privilege := n.Name, sql.PrivilegeType_Create
	if n.Alter {
		qualified, err := s.qualify(grammar.Name{Database: name})
		if err != nil {
			return err
		}
		name, privilege = qualified.Database, sql.PrivilegeType_Alter
	}
	if err := checkName(name, "database", sqlerr.BadDatabaseName); err != nil {
		return err
	}
	exists := sqlerr.New(sqlerr.DatabaseExists, "Can't create database '%s'; database exists", name)
	if !n.Alter && isSystemDatabase(name) {
		return s.excuse(n.IfNotExists, exists)
	}
	if err := s.requireOnDatabase(name, privilege); err != nil {
		return err
	}
	old, err := s.change.Database(s.ctx, name, engine.Exclusive)
	s.result.Affected = 1
	switch {
	case err != nil:
		return err
	case n.Alter && old == nil:
		return unknownDatabase(name)
	case n.Alter:
		next := old.Clone()
		if err := setDatabaseOptions(next, n); err != nil {
			return err
		}
		s.change.AlterDatabase(next)
		return nil
	case old != nil:
		return s.excuse(n.IfNotExists, exists)
	}
	created := &catalog.Database{Name: name, Collation: catalog.DefaultCollation.Name()}
	if err := setDatabaseOptions(created, n); err != nil {
		return err
	}
	return s.change.CreateDatabase(s.ctx, created)
}

func setDatabaseOptions(d *catalog.Database, n *grammar.Database) error {
	collation, err := collationOf(n.Text, columns.Collation(d.Collation))
	if err != nil {
		return err
	}
	d.Collation = collation.Name()
	if n.Expiry != nil {
		d.ExpireAfter = n.Expiry.After
	}
	d.Retention = withOptions(cmp.Or(d.Retention, catalog.DefaultRetention), n.Retention)
	if d.Retention.MinVersions > d.Retention.Versions {
		return refuse("MIN_VERSIONS of database '%s' is above its VERSIONS", d.Name)
	}
	if d.Retention == catalog.DefaultRetention {
		d.Retention = catalog.Retention{}
	}
	return nil
}

func (s *statement) dropDatabase(name string, ifExists bool) error {
	if err := s.requireOnDatabase(name, sql.PrivilegeType_Drop); err != nil {
		return err
	}
	d, err := s.change.Database(s.ctx, name, engine.Exclusive)
	if err != nil {
		return err
	}
	if d == nil {
		return s.excuse(ifExists, sqlerr.New(sqlerr.NoDatabaseToDrop, "Can't drop database '%s'; database doesn't exist", name))
	}
	tables := s.change.Catalog().Tables(d.ID)
	if err := s.change.DropDatabase(s.ctx, d); err != nil {
		return err
	}
	for _, t := range tables {
		if err := s.requireNoChildren(grammar.Name{Database: d.Name, Name: t.Name}); err != nil {
			return err
		}
	}
	s.result.Affected = uint64(len(tables) + len(d.Views))
	if catalog.Fold(s.ctx.GetCurrentDatabase()) == catalog.Fold(name) {
		s.session.SetCurrentDatabase("")
	}
	return nil
}

// editDatabase changes the views, triggers or procedures of a database.
func (s *statement) editDatabase(name string, edit func(*catalog.Database)) error {
	d, err := s.change.Database(s.ctx, name, engine.Exclusive)
	if err != nil {
		return err
	}
	next := d.Clone()
	edit(next)
	s.change.AlterDatabase(next)
	return nil
}
