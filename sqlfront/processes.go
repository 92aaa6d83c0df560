package sqlfront

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/sqlerr"
)

// processList shows a connection those of its own user, or all if it has the PROCESS privilege.
type processList struct {
	sql.EmptyProcessList
	viewer *connection
}

func (l processList) Processes() []sql.Process {
	c := l.viewer
	seesAll := c.requireGlobal(c.newContext(c.session.Context(), ""), sql.PrivilegeType_Process) == nil
	c.mu.Lock()
	connections := slices.Collect(maps.Values(c.connections))
	c.mu.Unlock()
	var processes []sql.Process
	for _, other := range connections {
		p := other.session.Process()
		if !seesAll && p.User != c.session.Client().User {
			continue
		}
		command := sql.ProcessCommandSleep
		if p.Running {
			command = sql.ProcessCommandQuery
		}
		processes = append(processes, sql.Process{
			Connection: other.conn.ID(), User: p.User, Host: other.conn.RemoteAddr().String(), Database: p.Database,
			Command: command, Query: p.Query, StartedAt: p.Since,
		})
	}
	slices.SortFunc(processes, func(a, b sql.Process) int { return cmp.Compare(a.Connection, b.Connection) })
	return processes
}

var processesSchema = sql.Schema{
	{Name: "Id", Type: types.Uint64}, {Name: "User", Type: types.Text}, {Name: "Host", Type: types.Text},
	{Name: "db", Type: types.Text, Nullable: true}, {Name: "Command", Type: types.Text}, {Name: "Time", Type: types.Uint64},
	{Name: "State", Type: types.Text}, {Name: "Info", Type: types.LongText, Nullable: true},
}

func (c *connection) showProcesses(ctx *sql.Context, r request, full bool) (outcome, error) {
	var rows []sql.Row
	for _, p := range ctx.ProcessList.Processes() {
		row := sql.Row{uint64(p.Connection), p.User, p.Host, nil, string(p.Command), p.Seconds(), "", nil}
		if p.Database != "" {
			row[3] = p.Database
		}
		if p.Command == sql.ProcessCommandQuery {
			if row[6], row[7] = "executing", p.Query; !full {
				row[7] = fmt.Sprintf("%.100s", p.Query)
			}
		}
		rows = append(rows, row)
	}
	return c.send(ctx, r.reply, processesSchema, sql.RowsToRowIter(rows...))
}

func (c *connection) kill(ctx *sql.Context, r request, s *ast.Kill) error {
	number, err := c.integer(ctx, r, s.ConnID)
	if err != nil {
		return err
	}
	c.mu.Lock()
	victim := c.connections[uint32(number)]
	c.mu.Unlock()
	switch {
	case victim == nil || uint64(victim.conn.ID()) != number:
		return sqlerr.New(sqlerr.UnknownThread, "Unknown thread id: %d", number)
	case victim.session.Process().User != ctx.Client().User && c.requireGlobal(ctx, sql.PrivilegeType_Super) != nil:
		return sqlerr.New(sqlerr.KillDenied, "You are not owner of thread %d", number)
	case s.Connection:
		victim.conn.Kill()
	default:
		victim.session.KillQuery()
	}
	return ctx.Err()
}
