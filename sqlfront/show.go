package sqlfront

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

func (c *connection) show(ctx *sql.Context, r request, s *ast.Show) (outcome, error) {
	switch strings.ToLower(s.Type) {
	case "warnings", "errors":
		return c.showWarnings(ctx, r, s)
	case "processlist":
		return c.showProcesses(ctx, r, s.Full)
	case "status":
		if err := c.refreshStatus(ctx); err != nil {
			return outcome{}, err
		}
	}
	return c.read(ctx, r)
}

// refreshStatus fills in the status variables that the library cannot know.
func (c *connection) refreshStatus(ctx *sql.Context) error {
	stats, status := c.wire.Stats(), sql.StatusVariables
	err := errors.Join(
		status.SetGlobal("Uptime", uint64(stats.Uptime.Seconds())), status.SetGlobal("Threads_connected", uint64(stats.Connections)),
		status.SetGlobal("Questions", stats.Commands), status.SetGlobal("Queries", stats.Commands))
	if state := c.conn.TLS(); state != nil && err == nil {
		err = errors.Join(
			ctx.SetStatusVariable(ctx, "Ssl_cipher", tls.CipherSuiteName(state.CipherSuite)),
			ctx.SetStatusVariable(ctx, "Ssl_version", strings.Replace(tls.VersionName(state.Version), " ", "v", 1)))
	}
	return err
}

// showsWarnings reports whether a statement reads the warnings of the one before.
func showsWarnings(tree ast.Statement) bool {
	show, ok := tree.(*ast.Show)
	return ok && (strings.EqualFold(show.Type, "warnings") || strings.EqualFold(show.Type, "errors"))
}

var warningsSchema = sql.Schema{{Name: "Level", Type: types.Text}, {Name: "Code", Type: types.Uint32}, {Name: "Message", Type: types.Text}}

func (c *connection) showWarnings(ctx *sql.Context, r request, s *ast.Show) (outcome, error) {
	kind := strings.ToLower(s.Type)
	var rows []sql.Row
	for _, w := range slices.Backward(c.session.Warnings()) {
		if kind == "warnings" || w.Level == "Error" {
			rows = append(rows, sql.Row{w.Level, uint32(w.Code), w.Message})
		}
	}
	if s.CountStar {
		schema := sql.Schema{{Name: "@@session." + strings.TrimSuffix(kind, "s") + "_count", Type: types.Uint64}}
		return c.send(ctx, r.reply, schema, sql.RowsToRowIter(sql.Row{uint64(len(rows))}))
	}
	var err error
	if r.window, err = c.windowOf(ctx, r, s.Limit); err != nil {
		return outcome{}, err
	}
	return c.send(ctx, r.reply, warningsSchema, sql.RowsToRowIter(rows...))
}
