package grammar

import (
	"context"
	"time"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
)

// Schema is a statement that changes or describes the schema: a pointer to one of the statement
// types of this file. In all of them, a zero field was not given.
type Schema interface{ isSchema() }

type schema struct{}

func (schema) isSchema() {}

// unplanned stands in AST for a statement that go-mysql-server must not run.
type unplanned struct{}

func (unplanned) WithResolvedChildren(context.Context, []any) (any, error) {
	return nil, unsupported("this statement in PREPARE or a stored program")
}

// Name names a table or another object of a database.
type Name struct{ Database, Name string }

// Object is a kind of named thing, as SQL spells it.
type Object string

// The kinds of object.
const (
	DatabaseObject   Object = "DATABASE"
	TableObject      Object = "TABLE"
	ViewObject       Object = "VIEW"
	TriggerObject    Object = "TRIGGER"
	ProcedureObject  Object = "PROCEDURE"
	FunctionObject   Object = "FUNCTION"
	EventObject      Object = "EVENT"
	ColumnObject     Object = "COLUMN"
	IndexObject      Object = "INDEX"
	ForeignKeyObject Object = "FOREIGN KEY"
	CheckObject      Object = "CHECK"
	ConstraintObject Object = "CONSTRAINT"
	FamilyObject     Object = "FAMILY"
)

// Database is CREATE or ALTER DATABASE.
type Database struct {
	schema
	Name               string
	Alter, IfNotExists bool
	Text               Text
	Retention          Retention
	Expiry             *Expiry
}

// CreateTable is CREATE TABLE.
type CreateTable struct {
	schema
	Table       Name
	IfNotExists bool
	Definitions
	Like  *Name
	Query ast.SelectStatement
}

// AlterTable is ALTER TABLE, CREATE INDEX or DROP INDEX. As in MySQL, its clauses take effect
// together, whatever their order.
type AlterTable struct {
	schema
	Table Name
	// OnlyIndex marks CREATE INDEX and DROP INDEX, which have a privilege of their own.
	OnlyIndex bool
	// Definitions holds what is added, and the columns of MODIFY and CHANGE.
	Definitions
	Drops         []Part
	Renames       []PartRename
	Defaults      []ColumnDefault
	Enforcements  []Enforcement
	AlterFamilies []Family
	ConvertTo     *Text
	Disabled      *bool
	RenameTo      *Name
}

// Part names a column, an index, a constraint or a family of a table.
type Part struct {
	Object   Object
	Name     string
	IfExists bool
}

// PartRename is RENAME COLUMN or RENAME INDEX.
type PartRename struct {
	Object   Object
	From, To string
}

// ColumnDefault is ALTER COLUMN SET DEFAULT, or DROP DEFAULT.
type ColumnDefault struct {
	Column  string
	Default Default
}

// Enforcement is ALTER CHECK.
type Enforcement struct {
	Check    string
	Enforced bool
}

// Drop drops databases, tables, views or stored programs. A database's Name has no Database.
type Drop struct {
	schema
	Object              Object
	Names               []Name
	IfExists, Temporary bool
}

// Rename is RENAME TABLE.
type Rename struct {
	schema
	From, To []Name
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	schema
	Table Name
}

// Maintenance is OPTIMIZE, CHECK or ANALYZE TABLE.
type Maintenance struct {
	schema
	// Verb is in lower case, as the result shows it.
	Verb   string
	Tables []Name
}

// Account is a DEFINER. The zero value is the current user.
type Account struct{ User, Host string }

// View is CREATE or ALTER VIEW.
type View struct {
	schema
	View                          Name
	OrReplace, Alter, IfNotExists bool
	Definer                       Account
	// Algorithm, Security and CheckOption are in upper case.
	Algorithm, Security, CheckOption string
	Columns                          []string
	Query                            string
}

// Trigger is CREATE TRIGGER.
type Trigger struct {
	schema
	Trigger, Table    Name
	IfNotExists       bool
	Definer           Account
	Time, Event       string
	Follows, Precedes string
	Body              string
}

// Procedure is CREATE PROCEDURE.
type Procedure struct {
	schema
	Procedure   Name
	IfNotExists bool
	Definer     Account
	// Rest runs from the parameters to the end of the body.
	Rest, Body string
	// The characteristics, as information_schema spells them.
	Comment, Security, DataAccess string
	Deterministic                 bool
}

// ShowCreate is SHOW CREATE.
type ShowCreate struct {
	schema
	Object      Object
	Name        Name
	IfNotExists bool
}

// Listing is what a Show lists.
type Listing int

// The listings.
const (
	ColumnListing Listing = iota
	FullColumnListing
	IndexListing
	TableStatusListing
	TriggerListing
	ProcedureListing
	FunctionListing
	EventListing
)

// Show lists the parts of a table or of a database, whose Of has no Name.
type Show struct {
	schema
	Listing Listing
	Of      Name
	Like    *string
	Where   ast.Expr
}

// Definitions are the parts and options of a table.
type Definitions struct {
	Columns     []Column
	Indexes     []Index
	Checks      []Check
	ForeignKeys []ForeignKey
	Families    []Family

	Text          Text
	Comment       *string
	AutoIncrement *uint64
	Expiry        *Expiry
	// Partitioning has no Slots for REMOVE PARTITIONING.
	Partitioning *Partitioning
}

// Text is a CHARACTER SET and a COLLATE.
type Text struct{ Charset, Collation string }

// Type is a column's type as it was written.
type Type struct {
	Kind     catalog.Kind
	Unsigned bool
	// Length and Scale are the numbers in parentheses.
	Length, Scale *int64
	// Bytes is the size that the name of a TEXT or BLOB gives it.
	Bytes   int64
	Members []string
	Text
	// Binary asks for the character set's binary collation.
	Binary bool
}

// Column is a column's definition. Its keys and constraints stand with the table's.
type Column struct {
	Name string
	// Replaces names the column of MODIFY or CHANGE.
	Replaces    string
	IfNotExists bool
	First       bool
	After       string

	Type          Type
	Null, NotNull bool
	AutoIncrement bool
	Default       Default
	// OnUpdate holds the digits of ON UPDATE CURRENT_TIMESTAMP.
	OnUpdate  *int
	Generated ast.Expr
	Stored    bool
	Comment   string
	Family    string
}

// Default is a DEFAULT clause. At most one field is set.
type Default struct {
	Literal, Expression ast.Expr
	// Now holds the digits of CURRENT_TIMESTAMP.
	Now *int
}

// PrimaryName is the name of every primary key.
const PrimaryName = "PRIMARY"

// Index is an index or a primary key.
type Index struct {
	Name                         string
	Primary, Unique, IfNotExists bool
	Parts                        []IndexPart
	Kind                         catalog.IndexKind
	Comment                      string
	// ForForeignKey marks the index that a foreign key asks for, unless another serves.
	ForForeignKey bool
}

// IndexPart is a column of an index.
type IndexPart struct {
	Column     string
	Prefix     *int64
	Descending bool
}

// Check is a CHECK constraint.
type Check struct {
	Name string
	// Column names the column in whose definition it stands.
	Column    string
	Condition ast.Expr
	Enforced  bool
}

// ForeignKey is a FOREIGN KEY constraint.
type ForeignKey struct {
	Name               string
	Columns            []string
	Parent             Name
	ParentColumns      []string
	OnUpdate, OnDelete string
}

// Family is a FAMILY clause.
type Family struct {
	Name    string
	Columns []string
	Dynamic bool
	Retention
}

// Retention is the options of a family, or a database's defaults for them. TTL NONE is a TTL of zero.
type Retention struct {
	Versions, MinVersions *int
	TTL                   *time.Duration
}

// Expiry is EXPIRE ROWS AFTER a time or AT a column. EXPIRE ROWS NONE sets neither.
type Expiry struct {
	After  time.Duration
	Column string
}

// Partitioning is PARTITION BY KEY. No Columns means the whole key.
type Partitioning struct {
	Columns []string
	Slots   int
}
