package sqlfront

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/cached"
	"cellar/sqlfront/wire"
)

func (c *connection) newCache() *cached.Cache {
	return cached.New(cached.Connection{
		Session: c.session, Compiler: c.planner.Compiler, CountMatches: c.conn.FoundRows(),
		NewContext: c.newContext, Require: c.planner.Require, Grants: c.accounts.Version,
		Literal: func(p wire.Param) sql.Expression { return literalOf(p, types.CreateLongText(c.session.GetCollation())) },
	})
}

// answered completes the answer to a statement that the cache was offered, unless it declined.
func (c *connection) answered(to reply, result cached.Result, err error) bool {
	if err == nil {
		c.finish(to, outcome{hasRows: result.HasRows, found: result.Rows, affected: result.Affected, insertID: result.InsertID, info: result.Info})
	}
	return !errors.Is(err, cached.ErrDeclined)
}
