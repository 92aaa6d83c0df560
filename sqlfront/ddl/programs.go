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
	"cellar/sqlfront/sys"
)

var (
	errTriggerElsewhere = sqlerr.New(sqlerr.TriggerInOtherDatabase, "Trigger in wrong schema")
	errNoTrigger        = sqlerr.New(sqlerr.NoSuchTrigger, "Trigger does not exist")
)

// checkProgram has the planner check a CREATE statement, in the database that it will run in.
func (s *statement) checkProgram(database, text string) error {
	parsed, err := grammar.Parse(text, s.mode())
	if err != nil {
		return err
	}
	defer s.session.SetCurrentDatabase(s.ctx.GetCurrentDatabase())
	s.session.SetCurrentDatabase(database)
	_, err = s.queries.Describe(s.ctx, parsed.AST)
	return err
}

func (s *statement) createTrigger(n grammar.Trigger) error {
	name, err := s.qualify(n.Trigger)
	if err != nil {
		return err
	}
	if n.Table.Database = cmp.Or(n.Table.Database, name.Database); catalog.Fold(n.Table.Database) != catalog.Fold(name.Database) {
		return errTriggerElsewhere
	}
	p, err := s.claimTable(n.Table, engine.Exclusive, sql.PrivilegeType_Trigger)
	if err != nil {
		return err
	}
	if indexOf(p.database.Triggers, name.Name) >= 0 {
		return s.excuse(n.IfNotExists, sqlerr.New(sqlerr.TriggerExists, "Trigger already exists"))
	}
	if n.Definer, err = s.definer(n.Definer); err != nil {
		return err
	}
	at, err := placeOfTrigger(p, &n)
	if err != nil {
		return err
	}
	n.Trigger, n.Table = grammar.Name{Name: name.Name}, grammar.Name{Name: p.table.Name}
	stored := s.definition(name.Name, describe.CreateTrigger(&n))
	stored.Table = p.table.ID
	return inOrder(
		func() error { return checkName(name.Name, "trigger", sqlerr.BadRoutineName) },
		func() error { return s.checkProgram(p.Database, stored.Statement) },
		func() error {
			return s.editDatabase(p.Database, func(d *catalog.Database) { d.Triggers = slices.Insert(d.Triggers, at, stored) })
		},
		func() error { return s.touch(p.table) },
	)
}

// touch gives a table a new version, so that a write which was planned with its old triggers is planned again.
func (s *statement) touch(t *catalog.Table) error {
	_, err := s.change.AlterTable(s.ctx, t.Clone(), nil)
	return err
}

// placeOfTrigger returns where a new trigger goes among the database's, which fire in order.
func placeOfTrigger(p place, n *grammar.Trigger) (int, error) {
	name := cmp.Or(n.Follows, n.Precedes)
	if name == "" {
		return len(p.database.Triggers), nil
	}
	if i := indexOf(p.database.Triggers, name); i >= 0 && p.database.Triggers[i].Table == p.table.ID {
		other, err := describe.Parse[grammar.Trigger](&p.database.Triggers[i])
		if n.Follows != "" {
			i++
		}
		if err != nil || other.Time == n.Time && other.Event == n.Event {
			return i, err
		}
	}
	return 0, sqlerr.New(sqlerr.NoReferencedTrigger, "Referenced trigger '%s' for the given action time and event type does not exist.", name)
}

// findTrigger returns a trigger and its table, or nil. The account must be allowed to know which.
func (s *statement) findTrigger(c *catalog.Catalog, name grammar.Name) (*catalog.Definition, *catalog.Table, error) {
	if err := s.requireVisible(name.Database); err != nil {
		return nil, nil, err
	}
	d := c.Database(name.Database)
	if d == nil || indexOf(d.Triggers, name.Name) < 0 {
		return nil, nil, nil
	}
	trigger := &d.Triggers[indexOf(d.Triggers, name.Name)]
	t := c.TableByID(trigger.Table)
	_, err := s.require(grammar.Name{Database: d.Name, Name: t.Name}, sql.PrivilegeType_Trigger)
	return trigger, t, err
}

func (s *statement) dropTrigger(name grammar.Name, ifExists bool) error {
	if err := s.requireVisible(name.Database); err != nil {
		return err
	}
	if _, err := s.change.Database(s.ctx, name.Database, engine.Exclusive); err != nil {
		return err
	}
	trigger, t, err := s.findTrigger(s.change.Catalog(), name)
	if err != nil {
		return err
	}
	if trigger == nil {
		return s.excuse(ifExists, errNoTrigger)
	}
	p, err := s.claimTable(s.nameOf(t), engine.Exclusive)
	if err != nil {
		return err
	}
	if err := s.editDatabase(name.Database, func(d *catalog.Database) { d.Triggers = without(d.Triggers, name.Name) }); err != nil {
		return err
	}
	return s.touch(p.table)
}

func (s *statement) createProcedure(n grammar.Procedure) error {
	name, err := s.qualify(n.Procedure)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.requireOnDatabase(name.Database, sql.PrivilegeType_CreateRoutine), checkName(name.Name, "routine", sqlerr.BadRoutineName)); err != nil {
		return err
	}
	d, err := s.change.Database(s.ctx, name.Database, engine.Exclusive)
	switch {
	case err != nil:
		return err
	case d == nil:
		return unknownDatabase(name.Database)
	case indexOf(d.Procedures, name.Name) >= 0:
		return s.excuse(n.IfNotExists, sqlerr.New(sqlerr.AlreadyExists, "PROCEDURE %s already exists", name.Name))
	}
	if n.Definer, err = s.definer(n.Definer); err != nil {
		return err
	}
	stored := s.definition(name.Name, "CREATE DEFINER="+n.Definer.String()+" PROCEDURE "+grammar.QuoteName(name.Name)+n.Rest)
	if err := s.checkProgram(d.Name, stored.Statement); err != nil {
		return err
	}
	return s.editDatabase(d.Name, func(d *catalog.Database) { d.Procedures = append(d.Procedures, stored) })
}

func noRoutine(object grammar.Object, name string) error {
	return sqlerr.New(sqlerr.DoesNotExist, "%s %s does not exist", object, name)
}

// dropRoutine drops a procedure. There are no functions or events, but dumps drop them if they exist.
func (s *statement) dropRoutine(object grammar.Object, name grammar.Name, ifExists bool) error {
	if !sys.HoldsOnProcedure(s.privileges, name.Database, name.Name, sql.PrivilegeType_AlterRoutine) {
		return sqlerr.New(sqlerr.RoutineAccessDenied, "%s command denied to user '%s'@'%s' for routine '%s.%s'",
			strings.ToLower(sql.PrivilegeType_AlterRoutine.String()), s.account().User, s.account().Host, name.Database, name.Name)
	}
	d, err := s.change.Database(s.ctx, name.Database, engine.Exclusive)
	if err != nil {
		return err
	}
	if d == nil || object != grammar.ProcedureObject || indexOf(d.Procedures, name.Name) < 0 {
		return s.excuse(ifExists, noRoutine(object, name.Database+"."+name.Name))
	}
	return s.editDatabase(d.Name, func(d *catalog.Database) { d.Procedures = without(d.Procedures, name.Name) })
}
