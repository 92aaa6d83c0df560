package session

import (
	"fmt"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/wire"
)

// Version is what the server calls itself. Clients choose their dialect by the number.
const Version = "8.4.0-cellar"

// defaults replaces the library's.
var defaults = map[string]any{
	"version":                Version,
	"version_comment":        "Cellar",
	"sql_mode":               "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION",
	"max_allowed_packet":     int64(wire.DefaultMaxPacket),
	"max_connections":        int64(wire.DefaultMaxConnections),
	"net_read_timeout":       int64(30),
	"net_write_timeout":      int64(60),
	"lower_case_table_names": int64(2),
	"collation_connection":   catalog.DefaultCollation.Name(),
	"collation_database":     catalog.DefaultCollation.Name(),
	"collation_server":       catalog.DefaultCollation.Name(),
}

// fixed lists the variables that would change an answer or guard something, and that Cellar does
// not act on. They may be set only to their defaults.
var fixed = []string{
	"block_encryption_mode", "completion_type", "default_week_format", "div_precision_increment", "explicit_defaults_for_timestamp",
	"sql_auto_is_null", "sql_require_primary_key", "timestamp", "insert_id", "max_join_size", "max_sp_recursion_depth",
	"read_only", "super_read_only", "offline_mode", "require_secure_transport", "init_connect", "max_user_connections",
	"general_log", "slow_query_log", "default_password_lifetime", "mandatory_roles",
}

// DefineVariables gives the library's system variables, which are global to the process, Cellar's
// defaults and limits. Calls after the first do nothing.
var DefineVariables = sync.OnceFunc(func() {
	variables.InitStatusVariables()
	for name, value := range defaults {
		redefine(name, func(v *sql.MysqlSystemVariable) { v.Default = value })
	}
	redefine("innodb_lock_wait_timeout", func(v *sql.MysqlSystemVariable) {
		v.Type, v.Default = types.NewSystemIntType(v.Name, 1, 1<<30, false), int64(50)
	})
	for _, name := range fixed {
		redefine(name, func(v *sql.MysqlSystemVariable) { v.NotifyChanged = refuseChange })
	}
	for _, name := range []string{"transaction_isolation", "tx_isolation"} {
		redefine(name, func(v *sql.MysqlSystemVariable) { v.NotifyChanged = refuseSerializable })
	}
	redefine("time_zone", func(v *sql.MysqlSystemVariable) { v.NotifyChanged = refuseUnknownZone })
	both := sql.GetMysqlScope(sql.SystemVariableScope_Both)
	sql.SystemVariables.AddSystemVariables([]sql.SystemVariable{
		&sql.MysqlSystemVariable{Name: "index_reads", Scope: both, Dynamic: true, Type: types.NewSystemEnumType("index_reads", "exact", "eventual"), Default: "exact"},
		// mysqldump sets this one. It renames nothing that Cellar has.
		&sql.MysqlSystemVariable{Name: "terminology_use_previous", Scope: both, Dynamic: true,
			Type: types.NewSystemEnumType("terminology_use_previous", "NONE", "BEFORE_8_0_26", "BEFORE_8_2_0"), Default: "NONE"},
		&sql.MysqlSystemVariable{Name: "statement_cache", Scope: both, Dynamic: true, Type: types.NewSystemBoolType("statement_cache"), Default: int8(1)},
	})
})

// redefine leaves a variable that the library lacks unknown.
func redefine(name string, edit func(*sql.MysqlSystemVariable)) {
	if stock, _, known := sql.SystemVariables.GetGlobal(name); known {
		v := *stock.(*sql.MysqlSystemVariable)
		edit(&v)
		sql.SystemVariables.AddSystemVariables([]sql.SystemVariable{&v})
	}
}

func refuseChange(_ *sql.Context, _ sql.SystemVariableScope, value sql.SystemVarValue) error {
	if fmt.Sprint(value.Val) != fmt.Sprint(value.Var.GetDefault()) {
		return sqlerr.Unsupported("changing " + value.Var.GetName())
	}
	return nil
}

// ErrSerializable refuses the one isolation level that needs gap locks.
var ErrSerializable = sqlerr.Unsupported("the SERIALIZABLE isolation level")

func refuseSerializable(_ *sql.Context, _ sql.SystemVariableScope, value sql.SystemVarValue) error {
	if value.Val == "SERIALIZABLE" {
		return ErrSerializable
	}
	return nil
}

func refuseUnknownZone(_ *sql.Context, _ sql.SystemVariableScope, value sql.SystemVarValue) error {
	if name := fmt.Sprint(value.Val); scalar.FindZone(name) == nil {
		return sqlerr.New(sqlerr.UnknownTimeZone, "Unknown or incorrect time zone: '%s'", name)
	}
	return nil
}
