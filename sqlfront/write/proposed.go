package write

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

// Proposed returns VALUES(name) for an upsert into a table of that schema. The library binds it only
// after a VALUES list, and not after a query.
func Proposed(schema sql.Schema, name string) (sql.Expression, error) {
	i := schema.IndexOfColName(name)
	if i < 0 {
		return nil, sql.ErrColumnNotFound.New(name)
	}
	return proposed{expression.NewGetField(len(schema)+i, schema[i].Type, "values("+name+")", true)}, nil
}

// proposed keeps the planner from moving a field, which follows those of the existing row.
type proposed struct{ *expression.GetField }
