package adapter

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/write"
)

// describedTable shows information_schema the constraints that are kept from plans, where the
// library would enforce them a second time.
type describedTable struct{ *table }

var (
	_ sql.ForeignKeyTable = describedTable{}
	_ sql.CheckTable      = describedTable{}
)

func (t describedTable) GetChecks(*sql.Context) ([]sql.CheckDefinition, error) {
	var checks []sql.CheckDefinition
	for _, c := range t.descriptor.Checks {
		checks = append(checks, sql.CheckDefinition{Name: c.Name, CheckExpression: c.Expression, Enforced: c.Enforced})
	}
	return checks, nil
}

func (t describedTable) GetDeclaredForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	c := t.database.catalog(ctx)
	return constraintsOf(c, write.Parents(c, t.descriptor)), nil
}

func (t describedTable) GetReferencedForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	c := t.database.catalog(ctx)
	if c.DatabaseByID(t.descriptor.Database) == nil {
		return nil, nil
	}
	return constraintsOf(c, write.Children(c, t.descriptor)), nil
}

func constraintsOf(c *catalog.Catalog, links []*write.Link) []sql.ForeignKeyConstraint {
	action := func(name string) sql.ForeignKeyReferentialAction {
		if name == "" {
			return sql.ForeignKeyReferentialAction_DefaultAction
		}
		return sql.ForeignKeyReferentialAction(strings.ToUpper(name))
	}
	var constraints []sql.ForeignKeyConstraint
	for _, l := range links {
		database := c.DatabaseByID(l.Child.Database)
		if database == nil { // dropped since the table was listed
			continue
		}
		constraint := sql.ForeignKeyConstraint{
			Name: l.Key.Name, Database: database.Name, Table: l.Child.Name,
			ParentDatabase: l.Key.ParentDatabase, ParentTable: l.Key.ParentTable, ParentColumns: l.Key.ParentColumns,
			OnUpdate: action(l.Key.OnUpdate), OnDelete: action(l.Key.OnDelete), IsResolved: l.Parent != nil,
		}
		for _, position := range l.ChildColumns {
			constraint.Columns = append(constraint.Columns, l.Child.Columns[position].Name)
		}
		constraints = append(constraints, constraint)
	}
	return constraints
}

func (describedTable) GetForeignKeyEditor(*sql.Context) sql.ForeignKeyEditor { return nil }

func (describedTable) CreateIndexForForeignKey(*sql.Context, sql.IndexDef) error  { return errReadOnly }
func (describedTable) AddForeignKey(*sql.Context, sql.ForeignKeyConstraint) error { return errReadOnly }
func (describedTable) DropForeignKey(*sql.Context, string, string, string) error  { return errReadOnly }
func (describedTable) UpdateForeignKey(*sql.Context, string, sql.ForeignKeyConstraint) error {
	return errReadOnly
}
