package ddl

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sys"
)

// requireVisible fails unless the account has some privilege in a database.
func (s *statement) requireVisible(database string) error {
	if !sys.Visible(s.privileges, database, "") {
		return s.databaseDenied(database)
	}
	return nil
}

func (s *statement) visibleDatabase(name string) (*catalog.Database, error) {
	if err := s.requireVisible(name); err != nil {
		return nil, err
	}
	if isSystemDatabase(name) {
		return &catalog.Database{Name: name, Collation: catalog.DefaultCollation.Name()}, nil
	}
	if d := s.engine.Catalog().Database(name); d != nil {
		return d, nil
	}
	return nil, unknownDatabase(name)
}

func (s *statement) answer(row ...any) error {
	s.result.Rows = append(s.result.Rows, row)
	return nil
}

func (s *statement) showCreate(n *grammar.ShowCreate) error {
	if n.Object == grammar.DatabaseObject {
		d, err := s.visibleDatabase(n.Name.Name)
		if err != nil {
			return err
		}
		return s.answer(d.Name, describe.CreateDatabase(d, n.IfNotExists))
	}
	name, err := s.qualify(n.Name)
	if err != nil {
		return err
	}
	p := find(s.engine.Catalog(), name)
	switch n.Object {
	case grammar.TriggerObject:
		return s.showCreateTrigger(p)
	case grammar.ProcedureObject:
		return s.showCreateProcedure(p)
	}
	if _, err := s.requireAny(name, "SHOW"); err != nil {
		return err
	}
	if p.view != nil {
		if _, err := s.require(name, sql.PrivilegeType_Select, sql.PrivilegeType_ShowView); err != nil {
			return err
		}
		s.result.Schema = showCreateColumns[grammar.ViewObject]
		return s.answer(p.view.Name, p.view.Statement, describe.ClientCharset, describe.ClientCollation)
	}
	t, err := s.describedTable(p)
	if err != nil {
		return err
	}
	if n.Object == grammar.ViewObject {
		return p.isNot("VIEW")
	}
	var next uint64
	if autoIncrementOf(t) >= 0 {
		next = s.engine.PeekAutoIncrement(t)
	}
	return s.answer(t.Name, describe.CreateTable(s.ctx, cmp.Or(p.database, &catalog.Database{}), t, next))
}

func (s *statement) showCreateTrigger(p place) error {
	trigger, _, err := s.findTrigger(s.engine.Catalog(), p.Name)
	if err != nil {
		return err
	}
	if trigger == nil {
		return errNoTrigger
	}
	return s.answer(trigger.Name, trigger.SQLMode, trigger.Statement, describe.ClientCharset, describe.ClientCollation, p.database.Collation, describe.Created(trigger))
}

func (s *statement) showCreateProcedure(p place) error {
	missing := noRoutine(grammar.ProcedureObject, p.Name.Name)
	if p.database == nil {
		return missing
	}
	procedures, err := sys.Procedures(s.ctx, s.privileges, p.database)
	for _, procedure := range procedures {
		if stored := procedure.Stored; strings.EqualFold(stored.Name, p.Name.Name) {
			var text any
			if procedure.Readable {
				text = stored.Statement
			}
			return s.answer(stored.Name, stored.SQLMode, text, describe.ClientCharset, describe.ClientCollation, p.database.Collation)
		}
	}
	return cmp.Or(err, missing)
}

// describedTable returns a table, or a likeness of whatever else a query can read under the name.
func (s *statement) describedTable(p place) (*catalog.Table, error) {
	if p.table != nil {
		return p.table, nil
	}
	return sys.Describer(func(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, error) {
		return s.queries.Describe(ctx, query)
	}).Likeness(s.ctx, s.engine.Catalog(), p.Name)
}
