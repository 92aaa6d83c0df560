package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sys"
)

var textType = catalog.Type{Kind: catalog.KindVarChar, Length: 4096, Collation: catalog.DefaultCollation}

func textColumns(names ...string) sql.Schema {
	schema := make(sql.Schema, len(names))
	for i, name := range names {
		schema[i] = &sql.Column{Name: name, Type: textType.SQL(), Nullable: true}
	}
	return schema
}

func withType(schema sql.Schema, t sql.Type, names ...string) sql.Schema {
	for _, name := range names {
		schema[schema.IndexOfColName(name)].Type = t
	}
	return schema
}

var (
	settingColumns    = []string{"character_set_client", "collation_connection", "Database Collation"}
	showCreateColumns = map[grammar.Object]sql.Schema{
		grammar.DatabaseObject:  textColumns("Database", "Create Database"),
		grammar.TableObject:     textColumns("Table", "Create Table"),
		grammar.ViewObject:      textColumns("View", "Create View", settingColumns[0], settingColumns[1]),
		grammar.ProcedureObject: textColumns(slices.Concat([]string{"Procedure", "sql_mode", "Create Procedure"}, settingColumns)...),
		grammar.TriggerObject: withType(textColumns(slices.Concat([]string{"Trigger", "sql_mode", "SQL Original Statement"}, settingColumns,
			[]string{"Created"})...), types.Datetime, "Created"),
	}
	routineColumns = withType(textColumns(slices.Concat([]string{"Db", "Name", "Type", "Language", "Definer", "Modified", "Created", "Security_type",
		"Comment"}, settingColumns)...), types.Datetime, "Modified", "Created")
	listingColumns = map[grammar.Listing]sql.Schema{
		grammar.ProcedureListing:  routineColumns,
		grammar.FunctionListing:   routineColumns,
		grammar.ColumnListing:     textColumns("Field", "Type", "Null", "Key", "Default", "Extra"),
		grammar.FullColumnListing: textColumns("Field", "Type", "Collation", "Null", "Key", "Default", "Extra", "Privileges", "Comment"),
		grammar.IndexListing: withType(textColumns("Table", "Non_unique", "Key_name", "Seq_in_index", "Column_name", "Collation", "Cardinality",
			"Sub_part", "Packed", "Null", "Index_type", "Comment", "Index_comment", "Visible", "Expression"),
			types.Int64, "Non_unique", "Seq_in_index", "Cardinality", "Sub_part"),
		grammar.TableStatusListing: withType(withType(textColumns("Name", "Engine", "Version", "Row_format", "Rows", "Avg_row_length", "Data_length",
			"Max_data_length", "Index_length", "Data_free", "Auto_increment", "Create_time", "Update_time", "Check_time", "Collation", "Checksum",
			"Create_options", "Comment"),
			types.Uint64, "Version", "Rows", "Avg_row_length", "Data_length", "Max_data_length", "Index_length", "Data_free", "Auto_increment", "Checksum"),
			types.Datetime, "Create_time", "Update_time", "Check_time"),
		grammar.TriggerListing: withType(textColumns(slices.Concat([]string{"Trigger", "Event", "Table", "Statement", "Timing", "Created", "sql_mode",
			"Definer"}, settingColumns)...), types.Datetime, "Created"),
	}
)

// requireVisible fails unless the account has some privilege in a database.
func (s *statement) requireVisible(database string) error {
	if !sys.Visible(s.privileges, database, "") {
		return s.databaseDenied(database)
	}
	return nil
}

func (s *statement) visibleDatabase(name string) (*catalog.Database, error) {
	if err := s.requireVisible(name); err != nil {
		return nil, err
	}
	if isSystemDatabase(name) {
		return &catalog.Database{Name: name, Collation: catalog.DefaultCollation.Name()}, nil
	}
	if d := s.engine.Catalog().Database(name); d != nil {
		return d, nil
	}
	return nil, unknownDatabase(name)
}

func (s *statement) answer(row ...any) error {
	s.result.Rows = append(s.result.Rows, row)
	return nil
}

func (s *statement) showCreate(n *grammar.ShowCreate) error {
	if n.Object == grammar.DatabaseObject {
		d, err := s.visibleDatabase(n.Name.Name)
		if err != nil {
			return err
		}
		return s.answer(d.Name, describe.CreateDatabase(d, n.IfNotExists))
	}
	name, err := s.qualify(n.Name)
	if err != nil {
		return err
	}
	p := find(s.engine.Catalog(), name)
	switch n.Object {
	case grammar.TriggerObject:
		return s.showCreateTrigger(p)
	case grammar.ProcedureObject:
		return s.showCreateProcedure(p)
	}
	if _, err := s.requireAny(name, "SHOW"); err != nil {
		return err
	}
	if p.view != nil {
		if _, err := s.require(name, sql.PrivilegeType_Select, sql.PrivilegeType_ShowView); err != nil {
			return err
		}
		s.result.Schema = showCreateColumns[grammar.ViewObject]
		return s.answer(p.view.Name, p.view.Statement, describe.ClientCharset, describe.ClientCollation)
	}
	t, err := s.describedTable(p)
	if err != nil {
		return err
	}
	if n.Object == grammar.ViewObject {
		return p.isNot("VIEW")
	}
	var next uint64
	if autoIncrementOf(t) >= 0 {
		next = s.engine.PeekAutoIncrement(t)
	}
	return s.answer(t.Name, describe.CreateTable(s.ctx, cmp.Or(p.database, &catalog.Database{}), t, next))
}

func (s *statement) showCreateTrigger(p place) error {
	trigger, _, err := s.findTrigger(s.engine.Catalog(), p.Name)
	if err != nil {
		return err
	}
	if trigger == nil {
		return errNoTrigger
	}
	return s.answer(trigger.Name, trigger.SQLMode, trigger.Statement, describe.ClientCharset, describe.ClientCollation, p.database.Collation, describe.Created(trigger))
}

func (s *statement) showCreateProcedure(p place) error {
	missing := noRoutine(grammar.ProcedureObject, p.Name.Name)
	if p.database == nil {
		return missing
	}
	procedures, err := sys.Procedures(s.ctx, s.privileges, p.database)
	for _, procedure := range procedures {
		if stored := procedure.Stored; strings.EqualFold(stored.Name, p.Name.Name) {
			var text any
			if procedure.Readable {
				text = stored.Statement
			}
			return s.answer(stored.Name, stored.SQLMode, text, describe.ClientCharset, describe.ClientCollation, p.database.Collation)
		}
	}
	return cmp.Or(err, missing)
}

// describedTable returns a table, or a likeness of whatever else a query can read under the name.
func (s *statement) describedTable(p place) (*catalog.Table, error) {
	if p.table != nil {
		return p.table, nil
	}
	return sys.Describer(func(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, error) {
		return s.queries.Describe(ctx, query)
	}).Likeness(s.ctx, s.engine.Catalog(), p.Name)
}

func (s *statement) show(n *grammar.Show) error {
	if err := s.list(n); err != nil {
		return err
	}
	switch {
	case n.Where != nil:
		return s.filter(grammar.ExpressionText(n.Where))
	case n.Like == nil:
		return nil
	case n.Listing == grammar.TriggerListing:
		return s.filter("`Table` LIKE " + grammar.QuoteString(*n.Like))
	}
	return s.filter(grammar.QuoteName(s.result.Schema[max(s.result.Schema.IndexOfColName("Name"), 0)].Name) + " LIKE " + grammar.QuoteString(*n.Like))
}

func (s *statement) list(n *grammar.Show) error {
	switch n.Listing {
	case grammar.ProcedureListing:
		return s.showProcedures()
	case grammar.FunctionListing: // None can be created.
		return nil
	}
	name, err := s.qualify(n.Of)
	switch {
	case err != nil:
		return err
	case n.Listing <= grammar.IndexListing:
		return s.showParts(n.Listing, name)
	}
	return s.showContents(n.Listing, name.Database)
}

func (s *statement) showProcedures() error {
	for _, d := range s.engine.Catalog().Databases() {
		procedures, err := sys.Procedures(s.ctx, s.privileges, d)
		if err != nil {
			return err
		}
		for _, p := range procedures {
			created := describe.Created(p.Stored)
			s.result.Rows = append(s.result.Rows, sql.Row{d.Name, p.Stored.Name, "PROCEDURE", "SQL", p.Definer.Plain(), created, created, p.Security,
				p.Comment, describe.ClientCharset, describe.ClientCollation, d.Collation})
		}
	}
	return nil
}

func (s *statement) showParts(listing grammar.Listing, name grammar.Name) error {
	p := find(s.engine.Catalog(), name)
	if p.table != nil { // For anything else, the query that describes it is checked.
		if _, err := s.requireAny(name, "SELECT"); err != nil {
			return err
		}
	}
	t, err := s.describedTable(p)
	if err != nil {
		return err
	}
	if listing == grammar.IndexListing {
		for _, part := range describe.IndexParts(t, s.estimateRows(p)) {
			s.result.Rows = append(s.result.Rows, sql.Row{t.Name, part.NonUnique, part.Index, part.Sequence, part.Column, part.Order,
				part.Cardinality, describe.NullIfZero(part.Prefix), nil, part.Nullable, "BTREE", "", part.Comment, "YES", nil})
		}
		return nil
	}
	for _, c := range describe.Columns(s.ctx, t) {
		row := sql.Row{c.Name, c.TypeText, c.Null, c.Key, describe.NullIfNil(c.DefaultText), c.Extra}
		if listing == grammar.FullColumnListing {
			row = append(slices.Insert(row, 2, describe.NullIfZero(c.Collation)), sys.ColumnPrivileges(s.privileges, name.Database, name.Name), c.Comment)
		}
		s.result.Rows = append(s.result.Rows, row)
	}
	return nil
}

func (s *statement) estimateRows(p place) uint64 {
	if p.table == nil {
		return 0
	}
	return s.engine.EstimateRows(p.table)
}

func (s *statement) showContents(listing grammar.Listing, database string) error {
	d, err := s.visibleDatabase(database)
	if err != nil {
		return err
	}
	if listing == grammar.TableStatusListing {
		s.result.Rows = sys.TableStatus(s.engine, s.privileges, d)
		return nil
	}
	triggers, err := sys.Triggers(s.privileges, d)
	for _, t := range triggers {
		s.result.Rows = append(s.result.Rows, sql.Row{t.Stored.Name, t.Event, t.Table.Name, t.Body, t.Time, describe.Created(t.Stored), t.Stored.SQLMode,
			t.Definer.Plain(), describe.ClientCharset, describe.ClientCollation, d.Collation})
	}
	return err
}

// filter keeps the rows of the result that meet a condition on its columns.
func (s *statement) filter(text string) error {
	described, err := describe.ResultColumns(s.engine.Catalog(), s.result.Schema)
	if err != nil {
		return err
	}
	condition, err := s.compiler.Compile(s.ctx, &catalog.Table{Name: "listing", Columns: described, Collation: catalog.DefaultCollation.Name()}, text)
	if err != nil {
		return err
	}
	all := s.result.Rows
	s.result.Rows = nil
	for _, row := range all {
		met, err := sql.EvaluateCondition(s.ctx, condition, row)
		if err != nil {
			return err
		}
		if sql.IsTrue(met) {
			s.result.Rows = append(s.result.Rows, row)
		}
	}
	return nil
}
