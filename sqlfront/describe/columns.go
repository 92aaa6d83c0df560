// Package describe spells descriptors as MySQL does in SHOW and information_schema. What it prints
// as a CREATE statement makes the same object again, in Cellar and, but for Cellar's clauses, in MySQL.
package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
)

// Now is how a descriptor spells the current time.
const Now = "CURRENT_TIMESTAMP"

// utcSuffix ends the default of a TIMESTAMP, which is an instant whatever the session's zone.
const utcSuffix = "+00:00"

var sizeNames = map[int64]string{grammar.TinyBytes: "tiny", grammar.MediumBytes: "medium", grammar.LongBytes: "long"}

// TypeName returns the name of a type without its parameters.
func TypeName(t *catalog.Type) string {
	if t.Kind == catalog.KindText || t.Kind == catalog.KindBlob {
		return sizeNames[t.Length] + t.Kind.String()
	}
	return t.Kind.String()
}

// Type spells a type without its collation.
func Type(t *catalog.Type) string {
	name := TypeName(t)
	switch {
	case t.Kind == catalog.KindText, t.Kind == catalog.KindBlob:
	case t.Kind == catalog.KindDecimal:
		name += fmt.Sprintf("(%d,%d)", t.Precision, t.Scale)
	case t.Members != nil:
		members := make([]string, len(t.Members))
		for i, member := range t.Members {
			members[i] = grammar.QuoteString(member)
		}
		name += "(" + strings.Join(members, ",") + ")"
	case t.Kind.IsText(), t.Kind.IsBinary(), t.Length != 0:
		name += fmt.Sprintf("(%d)", t.Length)
	case t.Scale != 0:
		name += fmt.Sprintf("(%d)", t.Scale)
	}
	if t.Unsigned {
		name += " unsigned"
	}
	return name
}

// Literal spells a cell as a descriptor keeps a default.
func Literal(t *catalog.Type, cell []byte) string {
	if t.Kind == catalog.KindBit {
		return "b'" + strconv.FormatUint(catalog.Uint(cell), 2) + "'"
	}
	text := string(t.AppendText(nil, cell))
	if t.Kind == catalog.KindTimestamp && !strings.HasPrefix(text, "0000") {
		text += utcSuffix
	}
	return grammar.QuoteString(text)
}

// defaultSQL returns a column's default as the session would write it.
func defaultSQL(ctx *sql.Context, c *catalog.Column) string {
	if c.Type.Kind != catalog.KindTimestamp || !strings.HasSuffix(c.Default, utcSuffix+"'") {
		return c.Default
	}
	cell, err := columns.Store(ctx, c, strings.Trim(c.Default, "'"), nil, 1, false)
	if err != nil {
		return c.Default
	}
	text, err := columns.Text(ctx, &c.Type, cell)
	if err != nil {
		return c.Default
	}
	return grammar.QuoteString(string(text))
}

// Bare returns a stored expression without the parentheses that mark it as one.
func Bare(expression string) string {
	if strings.HasPrefix(expression, "(") {
		return expression[1 : len(expression)-1]
	}
	return expression
}

// Column is a column as SHOW COLUMNS lists it.
type Column struct {
	*catalog.Column
	TypeText, Collation, Null, Key, Extra string
	DefaultText                           *string
}

// Columns lists the columns of a table.
func Columns(ctx *sql.Context, t *catalog.Table) []Column {
	var listed []Column
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Hidden {
			continue
		}
		column := Column{Column: c, TypeText: Type(&c.Type), Null: YesOrNo(c.Nullable), Key: keyMark(t, c.ID), Extra: extra(c)}
		if c.Type.Collation != 0 {
			column.Collation = c.Type.Collation.Name()
		}
		if c.Default != "" {
			column.DefaultText = new(unquoted(defaultSQL(ctx, c)))
		}
		listed = append(listed, column)
	}
	return listed
}

func unquoted(text string) string {
	if text[0] == '\'' {
		if e, err := grammar.ParseExpression(text, grammar.Mode{}); err == nil {
			return string(e.(*ast.SQLVal).Val)
		}
	}
	return Bare(text)
}

func extra(c *catalog.Column) string {
	switch {
	case c.AutoIncrement:
		return "auto_increment"
	case c.Generated != "":
		return storage(c) + " GENERATED"
	}
	var marks []string
	if strings.HasPrefix(c.Default, "(") || strings.HasPrefix(c.Default, Now) {
		marks = append(marks, "DEFAULT_GENERATED")
	}
	if c.OnUpdate != "" {
		marks = append(marks, "on update "+c.OnUpdate)
	}
	return strings.Join(marks, " ")
}

func storage(c *catalog.Column) string {
	if c.Virtual {
		return "VIRTUAL"
	}
	return "STORED"
}

func keyMark(t *catalog.Table, id catalog.ColumnID) string {
	key := t.Key
	// MySQL takes a unique index without NULLs for the missing primary key. Such an index stands first.
	if t.Keyless() && len(t.Indexes) > 0 && t.Indexes[0].Unique && !slices.ContainsFunc(t.Indexes[0].Parts, func(part catalog.KeyPart) bool {
		return part.Prefix != 0 || t.Columns[t.Position(part.Column)].Nullable
	}) {
		key = t.Indexes[0].Parts
	}
	switch {
	case slices.ContainsFunc(key, func(part catalog.KeyPart) bool { return part.Column == id }):
		return "PRI"
	case slices.ContainsFunc(t.Indexes, func(i catalog.Index) bool { return i.Unique && len(i.Parts) == 1 && i.Parts[0].Column == id }):
		return "UNI"
	case slices.ContainsFunc(t.Indexes, func(i catalog.Index) bool { return i.Parts[0].Column == id }):
		return "MUL"
	}
	return ""
}

// ResultColumns returns the columns of a table that could hold a result. One that comes straight
// from a table of the catalog keeps its default and its comment.
func ResultColumns(c *catalog.Catalog, schema sql.Schema) ([]catalog.Column, error) {
	described := make([]catalog.Column, len(schema))
	for i, from := range schema {
		column := catalog.Column{Name: from.Name, Type: catalog.Type{Kind: catalog.KindVarBinary}, Nullable: true}
		if from.Type != types.Null {
			var err error
			if column.Type, err = catalog.TypeOf(from.Type); err != nil {
				return nil, err
			}
		}
		if d := c.Database(from.DatabaseSource); d != nil {
			if t := c.Table(d.ID, from.Source); t != nil && t.PositionOf(from.Name) >= 0 {
				inherit(&column, &t.Columns[t.PositionOf(from.Name)], from.Nullable)
			}
		}
		described[i] = column
	}
	return described, nil
}

func inherit(c, source *catalog.Column, nullable bool) {
	if !c.Type.Equal(&source.Type) {
		return
	}
	c.Nullable, c.Comment = nullable, source.Comment
	if source.AutoIncrement {
		c.Default = "'0'"
	} else if !strings.HasPrefix(source.Default, "(") {
		c.Default, c.OnUpdate = source.Default, source.OnUpdate
	}
}

// YesOrNo spells a flag.
func YesOrNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// NullIfZero returns a value for a row.
func NullIfZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// NullIfNil returns a value for a row.
func NullIfNil[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}
