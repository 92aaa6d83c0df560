package sqlfront

import (
	"slices"
	"strconv"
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
		stats := c.wire.Stats()
		for name, value := range map[string]uint64{
			"Uptime": uint64(stats.Uptime.Seconds()), "Threads_connected": uint64(stats.Connections), "Questions": stats.Commands, "Queries": stats.Commands,
		} {
			if err := sql.StatusVariables.SetGlobal(name, value); err != nil {
				return outcome{}, err
			}
		}
	}
	return c.read(ctx, r)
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
	if s.Limit != nil {
		rows = rows[numberUpTo(s.Limit.Offset, len(rows)):]
		rows = rows[:numberUpTo(s.Limit.Rowcount, len(rows))]
	}
	return c.send(ctx, r.reply, warningsSchema, sql.RowsToRowIter(rows...))
}

// numberUpTo reads a number of a LIMIT clause. One that is missing is zero.
func numberUpTo(e ast.Expr, most int) int {
	literal, ok := e.(*ast.SQLVal)
	if !ok {
		return 0
	}
	n, _ := strconv.ParseUint(string(literal.Val), 10, 64) // Too large a number gives the largest.
	return int(min(n, uint64(most)))
}
