package cached

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/wire"
)

// binder resolves the names of one statement, which has one table.
type binder struct {
	*Cache
	catalog  *catalog.Catalog
	database string
	table    *catalog.Table
	// alias is what the statement calls the table.
	alias string
}

// binderOf returns nil unless a statement has only clauses that this package knows.
func binderOf(statement *grammar.Statement) func(*binder) plan {
	if statement.Schema != nil || statement.NoResult || statement.Snapshot || statement.Chain || statement.Release ||
		len(statement.Hints) > 0 || len(statement.Warnings) > 0 {
		return nil
	}
	switch s := statement.AST.(type) {
	case *ast.Select:
		options := s.QueryOpts
		if s.Into == nil && s.With == nil && s.Having == nil && len(s.GroupBy) == 0 && len(s.Window) == 0 &&
			!options.Distinct && len(options.DistinctOn) == 0 && !options.SQLCalcFoundRows {
			return func(b *binder) plan { return b.bindSelect(s) }
		}
	case *ast.Insert:
		if s.With == nil && len(s.Partitions) == 0 && len(s.Returning) == 0 && len(s.OnDup) == 0 {
			return func(b *binder) plan { return b.bindInsert(s) }
		}
	case *ast.Update:
		if s.With == nil && s.Ignore == "" && len(s.OrderBy) == 0 && s.Limit == nil && len(s.Returning) == 0 {
			return func(b *binder) plan { return b.bindUpdate(s) }
		}
	case *ast.Delete:
		if s.With == nil && len(s.Targets) == 0 && len(s.Partitions) == 0 && len(s.OrderBy) == 0 && s.Limit == nil && len(s.Returning) == 0 {
			return func(b *binder) plan { return b.bindDelete(s) }
		}
	case *ast.Begin:
		if s.TransactionCharacteristic == "" {
			return func(*binder) plan { return begin }
		}
	case *ast.Commit:
		return func(*binder) plan { return commit }
	case *ast.Rollback:
		return func(*binder) plan { return rollback }
	}
	return nil
}

type control uint8

const (
	begin control = iota
	commit
	rollback
)

func (verb control) run(c *Cache, _ []wire.Param, _ *wire.Writer) (Result, error) {
	if verb == rollback {
		c.Session.Rollback()
	}
	if err := c.Session.Commit(); err != nil || verb != begin {
		return Result{}, err
	}
	return Result{}, c.Session.Begin(c.Session.Characteristics())
}

// bindFrom reports whether a FROM clause is one stored table, on which the session has the privileges.
func (b *binder) bindFrom(from ast.TableExprs, privileges ...sql.PrivilegeType) bool {
	if len(from) != 1 {
		return false
	}
	aliased, ok := from[0].(*ast.AliasedTableExpr)
	if !ok || aliased.Hints != nil || aliased.AsOf != nil || len(aliased.Partitions) > 0 {
		return false
	}
	name, ok := aliased.Expr.(ast.TableName)
	b.alias = aliased.As.String()
	return ok && b.bindTable(name, privileges...)
}

func (b *binder) bindTable(name ast.TableName, privileges ...sql.PrivilegeType) bool {
	database := b.catalog.Database(cmp.Or(name.DbQualifier.String(), b.database))
	if database == nil || !name.SchemaQualifier.IsEmpty() {
		return false
	}
	if b.table = b.catalog.Table(database.ID, name.Name.String()); b.table == nil {
		return false
	}
	b.database, b.alias = database.Name, cmp.Or(b.alias, b.table.Name)
	return b.Require(b.context(), database.Name, b.table.Name, privileges...) == nil
}

func (b *binder) hasTriggers() bool {
	return slices.ContainsFunc(b.catalog.DatabaseByID(b.table.Database).Triggers, func(d catalog.Definition) bool { return d.Table == b.table.ID })
}

func (b *binder) isTable(qualifier ast.TableName) bool {
	return qualifier.DbQualifier.IsEmpty() && (qualifier.Name.IsEmpty() || strings.EqualFold(qualifier.Name.String(), b.alias))
}

// column returns the position of the column that an expression is, or -1.
func (b *binder) column(e ast.Expr) int {
	if name, ok := e.(*ast.ColName); ok && b.isTable(name.Qualifier) {
		return b.table.PositionOf(name.Name.String())
	}
	return -1
}

// target is a plan's table, with the catalog that it was found in.
type target struct {
	table   *catalog.Table
	catalog *catalog.Catalog
}

func (b *binder) target() target { return target{b.table, b.catalog} }

// open locks the table's definition. A foreign key that names it changes only the catalog.
func (t target) open(c *Cache, writes bool) error {
	if err := c.Session.Open(writes); err != nil {
		return err
	}
	if err := c.Session.Use(c.Session.Context(), t.table, writes); err != nil {
		return err
	}
	if c.Session.Txn.Catalog() != t.catalog {
		return engine.ErrSchemaChanged
	}
	return nil
}
