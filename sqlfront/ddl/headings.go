package ddl

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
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
		grammar.ProcedureListing: routineColumns,
		grammar.FunctionListing:  routineColumns,
		grammar.EventListing: textColumns(slices.Concat([]string{"Db", "Name", "Definer", "Time zone", "Type", "Execute at", "Interval value",
			"Interval field", "Starts", "Ends", "Status", "Originator"}, settingColumns)...),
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
