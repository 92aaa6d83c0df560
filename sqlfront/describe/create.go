package describe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
)

// Engine is the name that tools expect of a transactional table.
const Engine = "InnoDB"

// ours wraps clauses in the comment that Cellar runs and MySQL skips.
func ours(clauses ...string) string {
	if len(clauses) == 0 {
		return ""
	}
	return " /*!999999 cellar " + strings.Join(clauses, " ") + " */"
}

// CreateDatabase returns the statement that makes a database.
func CreateDatabase(d *catalog.Database, ifNotExists bool) string {
	text := "CREATE DATABASE "
	if ifNotExists {
		text += "/*!32312 IF NOT EXISTS*/ "
	}
	collation := columns.Collation(d.Collation)
	text += grammar.QuoteName(d.Name) + " /*!40100 DEFAULT CHARACTER SET " + collation.CharacterSet().Name()
	if needsNaming(collation) {
		text += " COLLATE " + collation.Name()
	}
	clauses := retentionOptions(cmp.Or(d.Retention, catalog.DefaultRetention), catalog.DefaultRetention)
	if d.ExpireAfter != 0 {
		clauses = append(clauses, "EXPIRE ROWS AFTER "+grammar.DurationText(d.ExpireAfter))
	}
	return text + " */ /*!80016 DEFAULT ENCRYPTION='N' */" + ours(clauses...)
}

// needsNaming reports whether a collation's character set alone would not say it to every server.
func needsNaming(c sql.CollationID) bool {
	return c != c.CharacterSet().DefaultCollation() || c.CharacterSet() == catalog.DefaultCollation.CharacterSet()
}

// CreateTable returns the statement that makes a table, whose next AUTO_INCREMENT value is next.
func CreateTable(ctx *sql.Context, d *catalog.Database, t *catalog.Table, next uint64) string {
	var lines []string
	collation := columns.Collation(t.Collation)
	for i := range t.Columns {
		if c := &t.Columns[i]; !c.Hidden {
			lines = append(lines, columnDefinition(ctx, c, collation))
		}
	}
	for _, index := range Indexes(t) {
		lines = append(lines, indexDefinition(t, &index))
	}
	for i := range t.ForeignKeys {
		lines = append(lines, columns.ForeignKeyText(d.Name, t, &t.ForeignKeys[i]))
	}
	for _, check := range t.Checks {
		line := "CONSTRAINT " + grammar.QuoteName(check.Name) + " CHECK " + check.Expression
		if !check.Enforced {
			line += " /*!80016 NOT ENFORCED */"
		}
		lines = append(lines, line)
	}
	text := "CREATE TABLE " + grammar.QuoteName(t.Name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n) ENGINE=" + Engine
	if next > 1 {
		text += fmt.Sprintf(" AUTO_INCREMENT=%d", next)
	}
	text += " DEFAULT CHARSET=" + collation.CharacterSet().Name()
	if needsNaming(collation) {
		text += " COLLATE=" + collation.Name()
	}
	if t.Comment != "" {
		text += " COMMENT=" + grammar.QuoteString(t.Comment)
	}
	return text + ours(Clauses(d, t)...)
}

func columnDefinition(ctx *sql.Context, c *catalog.Column, inherited sql.CollationID) string {
	text := grammar.QuoteName(c.Name) + " " + Type(&c.Type)
	if collation := c.Type.Collation; collation != 0 && collation != inherited {
		text += " CHARACTER SET " + collation.CharacterSet().Name() + " COLLATE " + collation.Name()
	} else if collation != 0 && collation != catalog.DefaultCollation && needsNaming(collation) {
		text += " COLLATE " + collation.Name()
	}
	if c.Generated != "" {
		text += " GENERATED ALWAYS AS " + c.Generated + " " + storage(c)
	}
	if !c.Nullable {
		text += " NOT NULL"
	} else if c.Type.Kind == catalog.KindTimestamp {
		text += " NULL"
	}
	switch large := c.Type.Kind == catalog.KindText || c.Type.Kind == catalog.KindBlob; {
	case c.Default != "":
		text += " DEFAULT " + defaultSQL(ctx, c)
	case c.AutoIncrement:
		text += " AUTO_INCREMENT"
	case c.Nullable && c.Generated == "" && !large:
		text += " DEFAULT NULL"
	}
	if c.OnUpdate != "" {
		text += " ON UPDATE " + c.OnUpdate
	}
	return text + comment(c.Comment)
}

func comment(text string) string {
	if text == "" {
		return ""
	}
	return " COMMENT " + grammar.QuoteString(text)
}

func indexDefinition(t *catalog.Table, index *catalog.Index) string {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		parts[i] = grammar.QuoteName(t.Columns[t.Position(part.Column)].Name)
		if part.Prefix != 0 {
			parts[i] += fmt.Sprintf("(%d)", part.Prefix)
		}
		if part.Descending {
			parts[i] += " DESC"
		}
	}
	name, body := grammar.QuoteName(index.Name), " ("+strings.Join(parts, ",")+")"+comment(index.Comment)
	switch {
	case index.Name == grammar.PrimaryName:
		return "PRIMARY KEY" + body
	case index.Unique:
		return "UNIQUE KEY " + name + body
	case index.Kind != catalog.GlobalAsync:
		body += ours(string(index.Kind))
	}
	return "KEY " + name + body
}

// Clauses returns Cellar's clauses of a table. They name each setting that differs from Cellar's
// default or from the database's, so that they mean the same in that database and in a plain one.
func Clauses(d *catalog.Database, t *catalog.Table) (clauses []string) {
	for _, f := range t.Families {
		var names []string
		for _, c := range t.Columns {
			if c.Family == f.ID && f.ID != 0 {
				names = append(names, c.Name)
			}
		}
		words := []string{"FAMILY " + grammar.QuoteName(f.Name)}
		if f.Dynamic {
			words = append(words, "DYNAMIC")
		} else if names != nil {
			words = append(words, "("+grammar.QuoteNames(names)+")")
		}
		if options := retentionOptions(f.Retention, cmp.Or(d.Retention, catalog.DefaultRetention)); options != nil || f.ID != 0 {
			clauses = append(clauses, strings.Join(append(words, options...), " "))
		}
	}
	switch {
	case t.Expiry.At != 0:
		clauses = append(clauses, "EXPIRE ROWS AT "+grammar.QuoteName(t.Columns[t.Position(t.Expiry.At)].Name))
	case t.Expiry.After != 0:
		clauses = append(clauses, "EXPIRE ROWS AFTER "+grammar.DurationText(t.Expiry.After))
	case d.ExpireAfter != 0:
		clauses = append(clauses, "EXPIRE ROWS NONE")
	}
	if t.Partitioning.Slots != 0 {
		var names []string
		for _, part := range t.Key[:t.Partitioning.Columns] {
			names = append(names, t.Columns[t.Position(part.Column)].Name)
		}
		clauses = append(clauses, fmt.Sprintf("PARTITION BY KEY (%s) PARTITIONS %d", grammar.QuoteNames(names), t.Partitioning.Slots))
	}
	return clauses
}

func retentionOptions(r, inherited catalog.Retention) (options []string) {
	if r.Versions != 1 || inherited.Versions != 1 {
		options = append(options, fmt.Sprintf("VERSIONS %d", r.Versions))
	}
	if r.MinVersions != 0 || inherited.MinVersions != 0 {
		options = append(options, fmt.Sprintf("MIN_VERSIONS %d", r.MinVersions))
	}
	if r.TTL != 0 || inherited.TTL != 0 {
		options = append(options, "TTL "+grammar.DurationText(r.TTL))
	}
	return options
}
