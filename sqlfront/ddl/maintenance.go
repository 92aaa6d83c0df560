package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"

	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

var maintenanceColumns = textColumns("Table", "Op", "Msg_type", "Msg_text")

// maintain runs OPTIMIZE, CHECK or ANALYZE TABLE. As in MySQL, what is wrong with one table is a row of the result.
func (s *statement) maintain(n *grammar.Maintenance) (err error) {
	names := make([]grammar.Name, len(n.Tables))
	for i, name := range n.Tables {
		if n.Verb == "check" {
			names[i], err = s.requireAny(name, "SELECT")
		} else {
			names[i], err = s.require(name, sql.PrivilegeType_Select, sql.PrivilegeType_Insert)
		}
		if err != nil {
			return err
		}
	}
	if err := s.session.Commit(); err != nil {
		return err
	}
	for _, name := range names {
		p := find(s.engine.Catalog(), name)
		report := func(kind, text string) {
			s.result.Rows = append(s.result.Rows, sql.Row{p.String(), n.Verb, kind, text})
		}
		problems, err := s.maintainOne(n.Verb, p)
		for _, problem := range problems {
			report("Warning", problem)
		}
		switch {
		case s.ctx.Err() != nil:
			return s.ctx.Err()
		case err != nil:
			report("Error", sqlerr.From(err).Message)
			report("status", "Operation failed")
		case len(problems) > 0:
			report("error", "Corrupt")
		default:
			report("status", "OK")
		}
	}
	return nil
}

func (s *statement) maintainOne(verb string, p place) (problems []string, err error) {
	defer s.session.Txn.Rollback()
	if verb == "check" && p.view != nil {
		_, err := s.describedTable(p)
		return nil, err
	}
	if err := p.needTable(); err != nil {
		return nil, err
	}
	switch verb {
	case "check":
		return s.session.Txn.Check(s.ctx, p.table)
	case "optimize":
		return nil, s.session.Txn.Optimize(s.ctx, p.table)
	}
	return nil, nil // The planner's only statistic, the row count, is always current.
}
