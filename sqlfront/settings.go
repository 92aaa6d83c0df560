package sqlfront

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/adapter"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/sqlerr"
)

// unicodeNames are the character sets whose text can pass unconverted, since Cellar speaks only UTF-8.
var unicodeNames = []string{"utf8mb4", "utf8mb3", "utf8", "ascii", "binary", "default"}

func (c *connection) set(ctx *sql.Context, r request, s *ast.Set) error {
	if first := s.Exprs[0]; first.Name.EqualString(ast.TransactionStr) && first.Scope == ast.SetScope_None {
		return c.setNextTransaction(s)
	}
	for _, e := range s.Exprs {
		if e.Scope != ast.SetScope_User && (e.Name.EqualString("names") || e.Name.EqualString("charset")) {
			if name := strings.ToLower(strings.Trim(ast.String(e.Expr), "'`")); !slices.Contains(unicodeNames, name) {
				return sqlerr.Unsupported("a connection in the character set " + name)
			}
		}
	}
	planned, err := c.planner.Plan(ctx, adapter.Request{Statement: r.Statement, Parameters: r.parameters})
	if sql.ErrColumnNotFound.Is(err) {
		return unknownVariable(s, err)
	} else if err != nil {
		return err
	}
	set := planned.Node.(*plan.Set)
	if err := c.allowSettings(ctx, set); err != nil {
		return err
	}
	// Every value is found before any variable changes.
	values := make([]*expression.Literal, len(set.Exprs))
	for i, e := range set.Exprs {
		right := e.(*expression.SetField).RightChild
		value, err := right.Eval(ctx, nil)
		if err != nil {
			return err
		}
		values[i] = expression.NewLiteral(value, right.Type(ctx))
	}
	defer c.applySettings()
	for i, e := range set.Exprs {
		if err := c.assign(ctx, e.(*expression.SetField).LeftChild, values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) assign(ctx *sql.Context, variable sql.Expression, value *expression.Literal) error {
	if user, ok := variable.(*expression.UserVar); ok {
		return ctx.SetUserVariable(ctx, user.Name, value.Value(), value.Type(ctx))
	}
	rows, err := c.planner.Build(ctx, plan.NewSet([]sql.Expression{expression.NewSetField(variable, value)}), nil)
	if err != nil {
		return err
	}
	return rows.Close(ctx)
}

// applySettings passes on the variables that the wire acts on.
func (c *connection) applySettings() {
	v := c.session.Variables()
	c.conn.SetIdleTimeout(v.IdleTimeout)
	c.conn.SetNetTimeouts(v.ReadTimeout, v.WriteTimeout)
	c.conn.SetMaxPacket(v.MaxPacket)
	if _, limit, _ := sql.SystemVariables.GetGlobal("max_connections"); limit != nil {
		c.wire.SetMaxConnections(int(limit.(int64)))
	}
}

// unknownVariable names the variable that the library took for a column, if there is one.
func unknownVariable(s *ast.Set, otherwise error) error {
	for _, e := range s.Exprs {
		if _, _, known := sql.SystemVariables.GetGlobal(e.Name.Name.String()); !known && e.Scope == ast.SetScope_None {
			return sql.ErrUnknownSystemVariable.New(e.Name.Name.String())
		}
	}
	return otherwise
}

func (c *connection) allowSettings(ctx *sql.Context, set *plan.Set) error {
	for _, e := range set.Exprs {
		variable, ok := e.(*expression.SetField).LeftChild.(*expression.SystemVar)
		switch {
		case !ok:
		case !variable.Scope.IsSessionOnly():
			if err := c.requireGlobal(ctx, sql.PrivilegeType_Super); err != nil {
				return err
			}
		case strings.EqualFold(variable.Name, "autocommit") && programs.InTrigger(ctx):
			return sqlerr.New(sqlerr.CommitInTrigger, "Not allowed to set autocommit from a stored function or trigger")
		}
	}
	return nil
}

func (c *connection) requireGlobal(ctx *sql.Context, privilege sql.PrivilegeType) error {
	if held := c.planner.Grants.UserActivePrivilegeSet(ctx); held.Has(privilege) || held.Has(sql.PrivilegeType_Super) {
		return nil
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the %s privilege(s) for this operation", privilege)
}
