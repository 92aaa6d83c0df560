package columns

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
)

// Collation returns the collation that a descriptor names, or the default if it names none.
func Collation(name string) sql.CollationID {
	id, err := sql.ParseCollation("", name, false)
	if err != nil || id == sql.Collation_Unspecified {
		return catalog.DefaultCollation
	}
	return id
}

// ForeignKeyText returns the clause that declares a foreign key of child, which is in database.
func ForeignKeyText(database string, child *catalog.Table, key *catalog.ForeignKey) string {
	var own, referenced []string
	for i, id := range key.Columns {
		own = append(own, grammar.QuoteName(child.Columns[child.Position(id)].Name))
		referenced = append(referenced, grammar.QuoteName(key.ParentColumns[i]))
	}
	parent := grammar.QuoteName(key.ParentTable)
	if !strings.EqualFold(key.ParentDatabase, database) {
		parent = grammar.QuoteName(key.ParentDatabase) + "." + parent
	}
	text := fmt.Sprintf("CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)",
		grammar.QuoteName(key.Name), strings.Join(own, ", "), parent, strings.Join(referenced, ", "))
	for _, action := range [][2]string{{"DELETE", key.OnDelete}, {"UPDATE", key.OnUpdate}} {
		if action[1] != "" && action[1] != "NO ACTION" {
			text += " ON " + action[0] + " " + action[1]
		}
	}
	return text
}
