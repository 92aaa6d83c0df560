package ddl

import (
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// renameAll renames from left to right, so that tables can swap names by way of a third.
func (s *statement) renameAll(n *grammar.Rename) error {
	for i := range n.From {
		from, err := s.claim(n.From[i], engine.Shared, sql.PrivilegeType_Alter, sql.PrivilegeType_Drop)
		if err != nil {
			return err
		}
		to, err := s.claim(n.To[i], engine.Shared, sql.PrivilegeType_Create, sql.PrivilegeType_Insert)
		if err != nil {
			return err
		}
		if sameName(from.Name, to.Name) && from.Name.Name != to.Name.Name { // only the case changes
			to.table, to.view = nil, nil
		}
		if !from.taken() {
			return from.missing()
		}
		if err := to.needFree(); err != nil {
			return err
		}
		if from.view != nil {
			err = s.renameView(from, to)
		} else {
			err = s.renameTable(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *statement) renameTable(from, to place) error {
	if err := s.retargetTriggers(from, to); err != nil {
		return err
	}
	next := from.table.Clone()
	next.Database, next.Name = to.database.ID, to.Name.Name
	renumber := func(name *string, infix string) {
		if n := numberOf(*name, from.table.Name+infix); n > 0 {
			*name = next.Name + infix + strconv.Itoa(n)
		}
	}
	for i := range next.Checks {
		renumber(&next.Checks[i].Name, checkInfix)
	}
	for i := range next.ForeignKeys {
		renumber(&next.ForeignKeys[i].Name, foreignKeyInfix)
	}
	if _, err := s.change.AlterTable(s.ctx, next, nil); err != nil {
		return err
	}
	if err := s.editChildren(from.Name, func(_ *catalog.Table, key *catalog.ForeignKey) (bool, error) {
		key.ParentDatabase, key.ParentTable = to.database.Name, next.Name
		return true, nil
	}); err != nil {
		return err
	}
	return s.checkLinks(next.ID, nil)
}

func (s *statement) retargetTriggers(from, to place) error {
	renamed := map[string]string{}
	for _, stored := range from.database.Triggers {
		if stored.Table != from.table.ID {
			continue
		}
		if from.database.ID != to.database.ID {
			return errTriggerElsewhere
		}
		trigger, err := describe.Parse[grammar.Trigger](&stored)
		if err != nil {
			return err
		}
		trigger.Table.Name = to.Name.Name
		renamed[stored.Name] = describe.CreateTrigger(trigger)
	}
	if len(renamed) == 0 {
		return nil
	}
	return s.editDatabase(from.Database, func(d *catalog.Database) {
		for i := range d.Triggers {
			if text, ok := renamed[d.Triggers[i].Name]; ok {
				d.Triggers[i].Statement = text
			}
		}
	})
}

func (s *statement) renameView(from, to place) error {
	if from.database.ID != to.database.ID {
		return sqlerr.New(sqlerr.MoveForbidden, "Changing schema from '%s' to '%s' is not allowed.", from.Database, to.Database)
	}
	view, err := describe.Parse[grammar.View](from.view)
	if err != nil {
		return err
	}
	view.View.Name = to.Name.Name
	renamed := *from.view
	renamed.Name, renamed.Statement = to.Name.Name, describe.CreateView(view)
	if err := s.editDatabase(from.Database, func(d *catalog.Database) {
		d.Views = slices.Replace(d.Views, indexOf(d.Views, from.Name.Name), indexOf(d.Views, from.Name.Name)+1, renamed)
	}); err != nil {
		return err
	}
	return s.requireNoCycle(to.Name)
}
