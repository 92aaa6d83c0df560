package sys

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
)

// catalogName is the one catalog of every MySQL server.
const catalogName = "def"

// Describer returns the columns of a query without running it.
type Describer func(*sql.Context, ast.SelectStatement) (sql.Schema, error)

// information stands in front of the library's information_schema, whose accounts of tables are
// inexact in ways that make migration tools and dumps change a schema.
type information struct {
	sql.Database
	engine   *engine.Engine
	listings map[string]listing
}

// InformationSchema returns the library's database with the tables that describe schemas replaced.
func InformationSchema(library sql.Database, e *engine.Engine, describer Describer) sql.Database {
	return information{library, e, map[string]listing{
		"tables": {`TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_TYPE ENGINE VERSION:int ROW_FORMAT TABLE_ROWS:counter AVG_ROW_LENGTH:counter
			DATA_LENGTH:counter MAX_DATA_LENGTH:counter INDEX_LENGTH:counter DATA_FREE:counter AUTO_INCREMENT:counter CREATE_TIME:time
			UPDATE_TIME:time CHECK_TIME:time TABLE_COLLATION CHECKSUM:int CREATE_OPTIONS TABLE_COMMENT`, perDatabase(tables)},
		"columns": {`TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:int COLUMN_DEFAULT:text IS_NULLABLE DATA_TYPE
			CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int DATETIME_PRECISION:int
			CHARACTER_SET_NAME COLLATION_NAME COLUMN_TYPE:text COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT GENERATION_EXPRESSION:text SRS_ID:int`,
			perDatabase(describer.columns)},
		"statistics": {`TABLE_CATALOG TABLE_SCHEMA TABLE_NAME NON_UNIQUE:int INDEX_SCHEMA INDEX_NAME SEQ_IN_INDEX:int COLUMN_NAME COLLATION
			CARDINALITY:int SUB_PART:int PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION:text`, perTable(statistics)},
		"table_constraints": {`CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED`,
			perTable(tableConstraints)},
		"key_column_usage": {`CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME
			ORDINAL_POSITION:int POSITION_IN_UNIQUE_CONSTRAINT:int REFERENCED_TABLE_SCHEMA REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME`,
			perTable(keyColumns)},
		"referential_constraints": {`CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA
			UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME`, perTable(foreignKeys)},
		"check_constraints": {`CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME CHECK_CLAUSE:text`, perTable(checks)},
		"views": {`TABLE_CATALOG TABLE_SCHEMA TABLE_NAME VIEW_DEFINITION:text CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE
			CHARACTER_SET_CLIENT COLLATION_CONNECTION`, perDatabase(views)},
		"triggers": {`TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE
			ACTION_ORDER:int ACTION_CONDITION ACTION_STATEMENT:text ACTION_ORIENTATION ACTION_TIMING ACTION_REFERENCE_OLD_TABLE
			ACTION_REFERENCE_NEW_TABLE ACTION_REFERENCE_OLD_ROW ACTION_REFERENCE_NEW_ROW CREATED:time SQL_MODE DEFINER CHARACTER_SET_CLIENT
			COLLATION_CONNECTION DATABASE_COLLATION`, perDatabase(triggers)},
		"routines": {`SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int
			CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int DATETIME_PRECISION:int CHARACTER_SET_NAME COLLATION_NAME
			DTD_IDENTIFIER ROUTINE_BODY ROUTINE_DEFINITION:text EXTERNAL_NAME EXTERNAL_LANGUAGE PARAMETER_STYLE IS_DETERMINISTIC SQL_DATA_ACCESS
			SQL_PATH SECURITY_TYPE CREATED:time LAST_ALTERED:time SQL_MODE ROUTINE_COMMENT:text DEFINER CHARACTER_SET_CLIENT COLLATION_CONNECTION
			DATABASE_COLLATION`, perDatabase(routines)},
	}}
}

func (d information) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	if l, replaced := d.listings[catalog.Fold(name)]; replaced {
		return l.table(d.Name(), catalog.Fold(name), viewerOf(d.engine)), true, nil
	}
	return d.Database.GetTableInsensitive(ctx, name)
}

func tables(_ *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
	for _, status := range TableStatus(v.engine, v.privileges, d) {
		kind := "BASE TABLE"
		if status[1] == nil {
			kind = "VIEW"
		}
		rows = append(rows, slices.Concat(sql.Row{catalogName, d.Name, status[0], kind}, status[1:]))
	}
	return rows, nil
}

func (describer Describer) columns(ctx *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
	all := v.tables(d)
	for _, view := range v.views(d) {
		// As in MySQL, a view that cannot be read has no columns.
		if t, err := describer.Likeness(ctx, v.catalog, grammar.Name{Database: d.Name, Name: view.Name}); err == nil {
			all = append(all, t)
		}
	}
	for _, t := range all {
		privileges := ColumnPrivileges(v.privileges, d.Name, t.Name)
		for i, c := range describe.Columns(ctx, t) {
			m := describe.Measure(&c.Type)
			rows = append(rows, sql.Row{
				catalogName, d.Name, t.Name, c.Name, i + 1, describe.NullIfNil(c.DefaultText), c.Null, describe.TypeName(&c.Type),
				describe.NullIfNil(m.Characters), describe.NullIfNil(m.Bytes), describe.NullIfNil(m.Precision), describe.NullIfNil(m.Scale),
				describe.NullIfNil(m.TimeScale), describe.NullIfZero(m.Charset), describe.NullIfZero(c.Collation), c.TypeText, c.Key, c.Extra,
				privileges, c.Comment, describe.Bare(c.Generated), nil,
			})
		}
	}
	return rows, nil
}

// Likeness returns a table with the columns of whatever a query can read under a name, such as a view.
func (describer Describer) Likeness(ctx *sql.Context, c *catalog.Catalog, name grammar.Name) (*catalog.Table, error) {
	query, err := grammar.ParseQuery("SELECT * FROM "+name.String(), grammar.Mode{})
	if err != nil {
		return nil, err
	}
	schema, err := describer(ctx, query)
	if err != nil {
		return nil, err
	}
	t := &catalog.Table{Name: name.Name, Collation: catalog.DefaultCollation.Name()}
	t.Columns, err = describe.ResultColumns(c, schema)
	for i := range t.Columns {
		t.Columns[i].Nullable = schema[i].Nullable
	}
	return t, err
}

func statistics(_ *sql.Context, v viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	for _, p := range describe.IndexParts(t, v.engine.EstimateRows(t)) {
		rows = append(rows, sql.Row{catalogName, d.Name, t.Name, p.NonUnique, d.Name, p.Index, p.Sequence, p.Column, p.Order, p.Cardinality,
			describe.NullIfZero(p.Prefix), nil, p.Nullable, "BTREE", "", p.Comment, "YES", nil})
	}
	return rows
}

func uniqueIndexes(t *catalog.Table) []catalog.Index {
	return slices.DeleteFunc(slices.Clone(describe.Indexes(t)), func(i catalog.Index) bool { return !i.Unique })
}

func tableConstraints(_ *sql.Context, _ viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	add := func(name, kind string, enforced bool) {
		rows = append(rows, sql.Row{catalogName, d.Name, name, d.Name, t.Name, kind, describe.YesOrNo(enforced)})
	}
	for _, index := range uniqueIndexes(t) {
		if index.Name == grammar.PrimaryName {
			add(index.Name, "PRIMARY KEY", true)
		} else {
			add(index.Name, "UNIQUE", true)
		}
	}
	for _, key := range t.ForeignKeys {
		add(key.Name, "FOREIGN KEY", true)
	}
	for _, check := range t.Checks {
		add(check.Name, "CHECK", check.Enforced)
	}
	return rows
}

func keyColumns(_ *sql.Context, _ viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	add := func(name string, column catalog.ColumnID, i int, referenced ...any) {
		rows = append(rows, append(sql.Row{catalogName, d.Name, name, catalogName, d.Name, t.Name, t.Columns[t.Position(column)].Name, i + 1}, referenced...))
	}
	for _, index := range uniqueIndexes(t) {
		for i, part := range index.Parts {
			add(index.Name, part.Column, i, nil, nil, nil, nil)
		}
	}
	for _, key := range t.ForeignKeys {
		for i, column := range key.Columns {
			add(key.Name, column, i, i+1, key.ParentDatabase, key.ParentTable, key.ParentColumns[i])
		}
	}
	return rows
}

func foreignKeys(_ *sql.Context, v viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	for _, key := range t.ForeignKeys {
		rows = append(rows, sql.Row{catalogName, d.Name, key.Name, catalogName, key.ParentDatabase, describe.NullIfZero(v.parentIndex(key)), "NONE",
			cmp.Or(key.OnUpdate, "NO ACTION"), cmp.Or(key.OnDelete, "NO ACTION"), t.Name, key.ParentTable})
	}
	return rows
}

func (v viewer) parentIndex(key catalog.ForeignKey) string {
	d := v.catalog.Database(key.ParentDatabase)
	if d == nil || v.catalog.Table(d.ID, key.ParentTable) == nil {
		return ""
	}
	parent := v.catalog.Table(d.ID, key.ParentTable)
	for _, index := range uniqueIndexes(parent) {
		if slices.EqualFunc(index.Parts, key.ParentColumns, func(part catalog.KeyPart, name string) bool {
			return parent.Position(part.Column) == parent.PositionOf(name)
		}) {
			return index.Name
		}
	}
	return ""
}

func checks(_ *sql.Context, _ viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	for _, check := range t.Checks {
		rows = append(rows, sql.Row{catalogName, d.Name, check.Name, describe.Bare(check.Expression)})
	}
	return rows
}

func views(_ *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
	for _, stored := range v.views(d) {
		view, err := describe.Parse[grammar.View](&stored)
		if err != nil {
			return nil, err
		}
		if !Holds(v.privileges, d.Name, stored.Name, sql.PrivilegeType_ShowView) {
			view.Query = ""
		}
		rows = append(rows, sql.Row{catalogName, d.Name, stored.Name, view.Query, cmp.Or(view.CheckOption, "NONE"), "NO",
			view.Definer.Plain(), view.Security, describe.ClientCharset, describe.ClientCollation})
	}
	return rows, nil
}

func triggers(_ *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
	all, err := Triggers(v.privileges, d)
	counts := map[[3]string]int{}
	for _, t := range all {
		moment := [3]string{t.Table.Name, t.Event, t.Time}
		counts[moment]++
		rows = append(rows, sql.Row{catalogName, d.Name, t.Stored.Name, t.Event, catalogName, d.Name, t.Table.Name, counts[moment], nil, t.Body, "ROW", t.Time,
			nil, nil, "OLD", "NEW", describe.Created(t.Stored), t.Stored.SQLMode, t.Definer.Plain(), describe.ClientCharset, describe.ClientCollation, d.Collation})
	}
	return rows, err
}

func routines(ctx *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
	all, err := Procedures(ctx, v.privileges, d)
	for _, p := range all {
		var body any
		if p.Readable {
			body = strings.TrimSpace(p.Body)
		}
		name, created := p.Stored.Name, describe.Created(p.Stored)
		rows = append(rows, sql.Row{name, catalogName, d.Name, name, "PROCEDURE", "", nil, nil, nil, nil, nil, nil, nil, nil, "SQL", body, nil, "SQL", "SQL",
			describe.YesOrNo(p.Deterministic), p.DataAccess, nil, p.Security, created, created, p.Stored.SQLMode, p.Comment, p.Definer.Plain(),
			describe.ClientCharset, describe.ClientCollation, d.Collation})
	}
	return rows, err
}
