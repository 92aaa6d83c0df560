package sqlfront

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

func (c *connection) begin(s *ast.Begin, snapshot bool) error {
	if err := c.session.Commit(); err != nil {
		return err
	}
	characteristics := c.session.Characteristics()
	if s.TransactionCharacteristic != "" {
		characteristics.ReadOnly = s.TransactionCharacteristic == ast.TxReadOnly
	}
	err := c.session.Begin(characteristics)
	if err == nil && snapshot {
		c.session.Txn.TakeSnapshot()
	}
	return err
}

// end runs COMMIT or ROLLBACK.
func (c *connection) end(commit bool, statement *grammar.Statement) error {
	if statement.Release {
		return sqlerr.Unsupported("RELEASE")
	}
	characteristics := c.session.Characteristics()
	if !commit {
		c.session.Rollback()
	}
	if err := c.session.Commit(); err != nil || !statement.Chain {
		return err
	}
	return c.session.Begin(characteristics)
}

// setNextTransaction runs SET TRANSACTION without a scope.
func (c *connection) setNextTransaction(s *ast.Set) error {
	next := c.session.Characteristics()
	for _, e := range s.Exprs {
		switch setting := strings.Trim(ast.String(e.Expr), "'"); setting {
		case ast.IsolationLevelSerializable:
			return session.ErrSerializable
		case ast.TxReadOnly, ast.TxReadWrite:
			next.ReadOnly = setting == ast.TxReadOnly
		default:
			next.ReadCommitted = setting != ast.IsolationLevelRepeatableRead
		}
	}
	return c.session.SetNextTransaction(next)
}

func (c *connection) lockTables(ctx *sql.Context, s *ast.LockTables) error {
	tables, current := map[*catalog.Table]bool{}, c.session.Txn.Catalog()
	for _, lock := range s.Tables {
		name := lock.Table.(*ast.AliasedTableExpr).Expr.(ast.TableName)
		databaseName, tableName := cmp.Or(name.DbQualifier.String(), ctx.GetCurrentDatabase()), name.Name.String()
		if databaseName == "" {
			return sql.ErrNoDatabaseSelected.New()
		}
		if err := c.planner.Require(ctx, databaseName, tableName, sql.PrivilegeType_Select, sql.PrivilegeType_LockTables); err != nil {
			return err
		}
		database := current.Database(databaseName)
		if database == nil {
			return sql.ErrDatabaseNotFound.New(databaseName)
		}
		if t := current.Table(database.ID, tableName); t != nil {
			tables[t] = tables[t] || lock.Lock == ast.LockWrite || lock.Lock == ast.LockLowPriorityWrite
		} else if !slices.ContainsFunc(database.Views, func(view catalog.Definition) bool { return strings.EqualFold(view.Name, tableName) }) {
			return sqlerr.NoTable(databaseName, tableName)
		}
	}
	return c.session.LockTables(ctx, tables)
}

// flush has no cache or log to flush, so it only commits, and locks if it is asked to.
func (c *connection) flush(ctx *sql.Context, s *ast.Flush) error {
	if err := c.requireGlobal(ctx, sql.PrivilegeType_Reload); err != nil {
		return err
	}
	if !s.Option.ReadLock {
		return c.session.Commit()
	}
	tables, current := map[*catalog.Table]bool{}, c.session.Txn.Catalog()
	for _, database := range current.Databases() {
		for _, t := range current.Tables(database.ID) {
			if len(s.Option.Tables) == 0 || slices.ContainsFunc(s.Option.Tables, func(name ast.TableName) bool {
				return strings.EqualFold(name.Name.String(), t.Name) && strings.EqualFold(cmp.Or(name.DbQualifier.String(), ctx.GetCurrentDatabase()), database.Name)
			}) {
				tables[t] = false
			}
		}
	}
	return c.session.LockTables(ctx, tables)
}
