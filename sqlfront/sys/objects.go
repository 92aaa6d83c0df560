package sys

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
)

// TableStatus returns the rows of SHOW TABLE STATUS. Sizes are not measured, and are NULL.
func TableStatus(e *engine.Engine, set sql.PrivilegeSet, d *catalog.Database) (rows []sql.Row) {
	const formatVersion = uint64(10) // what MySQL always says
	v := viewer{e, e.Catalog(), set}
	for _, t := range v.tables(d) {
		var next uint64
		if slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.AutoIncrement }) {
			next = e.PeekAutoIncrement(t)
		}
		rows = append(rows, sql.Row{t.Name, describe.Engine, formatVersion, "Dynamic", e.EstimateRows(t), nil, nil, nil, nil, nil,
			describe.NullIfZero(next), nil, nil, nil, t.Collation, nil, "", t.Comment})
	}
	for _, view := range v.views(d) {
		rows = append(rows, sql.Row{0: view.Name, 11: describe.Created(&view), 17: "VIEW"})
	}
	slices.SortFunc(rows, func(a, b sql.Row) int { return cmp.Compare(a[0].(string), b[0].(string)) })
	return rows
}

// Trigger is a trigger as it is stored and as it was declared.
type Trigger struct {
	*grammar.Trigger
	Stored *catalog.Definition
}

// Triggers returns those of a database that an account may see: by table, event and time, and then in the order that they fire.
func Triggers(set sql.PrivilegeSet, d *catalog.Database) (triggers []Trigger, err error) {
	for i := range d.Triggers {
		trigger, err := describe.Parse[grammar.Trigger](&d.Triggers[i])
		if err != nil {
			return nil, err
		}
		if Holds(set, d.Name, trigger.Table.Name, sql.PrivilegeType_Trigger) {
			triggers = append(triggers, Trigger{trigger, &d.Triggers[i]})
		}
	}
	events := []string{"INSERT", "UPDATE", "DELETE"}
	slices.SortStableFunc(triggers, func(a, b Trigger) int {
		return cmp.Or(cmp.Compare(a.Table.Name, b.Table.Name), slices.Index(events, a.Event)-slices.Index(events, b.Event), cmp.Compare(b.Time, a.Time))
	})
	return triggers, nil
}

// Procedure is a procedure as it is stored and as it was declared.
type Procedure struct {
	*grammar.Procedure
	Stored *catalog.Definition
	// Readable is set if the account may see its text.
	Readable bool
}

// HoldsOnProcedure is Holds for a procedure.
func HoldsOnProcedure(set sql.PrivilegeSet, database, name string, privilege sql.PrivilegeType) bool {
	return Holds(set, database, "", privilege) || set.Database(database).Routine(name, true).Has(privilege)
}

// Procedures returns those of a database that the session's account may know of, by name.
func Procedures(ctx *sql.Context, set sql.PrivilegeSet, d *catalog.Database) (procedures []Procedure, err error) {
	for i := range d.Procedures {
		stored := &d.Procedures[i]
		p, err := describe.Parse[grammar.Procedure](stored)
		if err != nil {
			return nil, err
		}
		readable := set.Has(sql.PrivilegeType_Select) || p.Definer == grammar.Account{User: ctx.Client().User, Host: ctx.Client().Address}
		if readable || HoldsOnProcedure(set, d.Name, stored.Name, sql.PrivilegeType_Execute) || HoldsOnProcedure(set, d.Name, stored.Name, sql.PrivilegeType_AlterRoutine) {
			procedures = append(procedures, Procedure{p, stored, readable})
		}
	}
	slices.SortFunc(procedures, func(a, b Procedure) int { return cmp.Compare(a.Stored.Name, b.Stored.Name) })
	return procedures, nil
}
