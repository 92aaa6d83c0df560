package describe

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
)

// The character set and collation in which the text of a view, a trigger or a procedure is read.
const (
	ClientCharset   = "utf8mb4"
	ClientCollation = "utf8mb4_0900_ai_ci"
)

// ModeOf returns the mode in which a stored object's text is read.
func ModeOf(d *catalog.Definition) grammar.Mode {
	return grammar.ModeOf(sql.NewSqlModeFromString(d.SQLMode))
}

// Parse returns the statement that made a stored object.
func Parse[T grammar.View | grammar.Trigger | grammar.Procedure](d *catalog.Definition) (*T, error) {
	parsed, err := grammar.Parse(d.Statement, ModeOf(d))
	if err != nil {
		return nil, err
	}
	statement, ok := any(parsed.Schema).(*T)
	if !ok {
		return nil, fmt.Errorf("the definition of %s is not a %T", d.Name, statement)
	}
	return statement, nil
}

// Created returns when a stored object was made.
func Created(d *catalog.Definition) time.Time { return time.Unix(d.CreatedAt, 0).UTC() }

// CreateView returns the statement that makes a view. mysqldump cuts it up at these exact words.
func CreateView(v *grammar.View) string {
	text := fmt.Sprintf("CREATE ALGORITHM=%s DEFINER=%s SQL SECURITY %s VIEW %s",
		cmp.Or(v.Algorithm, "UNDEFINED"), v.Definer, cmp.Or(v.Security, "DEFINER"), v.View)
	if v.Columns != nil {
		text += " (" + grammar.QuoteNames(v.Columns) + ")"
	}
	if text += " AS " + v.Query; v.CheckOption != "" {
		text += " WITH " + v.CheckOption + " CHECK OPTION"
	}
	return text
}

// CreateTrigger returns the statement that makes a trigger, after those that are there already.
func CreateTrigger(t *grammar.Trigger) string {
	return fmt.Sprintf("CREATE DEFINER=%s TRIGGER %s %s %s ON %s FOR EACH ROW %s", t.Definer, t.Trigger, t.Time, t.Event, t.Table, t.Body)
}
