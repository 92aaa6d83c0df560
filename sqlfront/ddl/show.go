package ddl

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sys"
)

func (s *statement) show(n *grammar.Show) error {
	if err := s.list(n); err != nil {
		return err
	}
	switch {
	case n.Where != nil:
		return s.filter(grammar.ExpressionText(n.Where))
	case n.Like == nil:
		return nil
	case n.Listing == grammar.TriggerListing:
		return s.filter("`Table` LIKE " + grammar.QuoteString(*n.Like))
	}
	return s.filter(grammar.QuoteName(s.result.Schema[max(s.result.Schema.IndexOfColName("Name"), 0)].Name) + " LIKE " + grammar.QuoteString(*n.Like))
}

func (s *statement) list(n *grammar.Show) error {
	switch n.Listing {
	case grammar.ProcedureListing:
		return s.showProcedures()
	case grammar.FunctionListing, grammar.EventListing: // None can be created.
		return nil
	}
	name, err := s.qualify(n.Of)
	switch {
	case err != nil:
		return err
	case n.Listing <= grammar.IndexListing:
		return s.showParts(n.Listing, name)
	}
	return s.showContents(n.Listing, name.Database)
}

func (s *statement) showProcedures() error {
	for _, d := range s.engine.Catalog().Databases() {
		procedures, err := sys.Procedures(s.ctx, s.privileges, d)
		if err != nil {
			return err
		}
		for _, p := range procedures {
			created := describe.Created(p.Stored)
			s.result.Rows = append(s.result.Rows, sql.Row{d.Name, p.Stored.Name, "PROCEDURE", "SQL", p.Definer.Plain(), created, created, p.Security,
				p.Comment, describe.ClientCharset, describe.ClientCollation, d.Collation})
		}
	}
	return nil
}

func (s *statement) showParts(listing grammar.Listing, name grammar.Name) error {
	p := find(s.engine.Catalog(), name)
	if p.table != nil { // For anything else, the query that describes it is checked.
		if _, err := s.requireAny(name, "SELECT"); err != nil {
			return err
		}
	}
	t, err := s.describedTable(p)
	if err != nil {
		return err
	}
	if listing == grammar.IndexListing {
		for _, part := range describe.IndexParts(t, s.estimateRows(p)) {
			s.result.Rows = append(s.result.Rows, sql.Row{t.Name, part.NonUnique, part.Index, part.Sequence, part.Column, part.Order,
				part.Cardinality, describe.NullIfZero(part.Prefix), nil, part.Nullable, "BTREE", "", part.Comment, "YES", nil})
		}
		return nil
	}
	for _, c := range describe.Columns(s.ctx, t) {
		row := sql.Row{c.Name, c.TypeText, c.Null, c.Key, describe.NullIfNil(c.DefaultText), c.Extra}
		if listing == grammar.FullColumnListing {
			row = append(slices.Insert(row, 2, describe.NullIfZero(c.Collation)), sys.ColumnPrivileges(s.privileges, name.Database, name.Name), c.Comment)
		}
		s.result.Rows = append(s.result.Rows, row)
	}
	return nil
}

func (s *statement) estimateRows(p place) uint64 {
	if p.table == nil {
		return 0
	}
	return s.engine.EstimateRows(p.table)
}

func (s *statement) showContents(listing grammar.Listing, database string) error {
	d, err := s.visibleDatabase(database)
	if err != nil {
		return err
	}
	if listing == grammar.TableStatusListing {
		s.result.Rows = sys.TableStatus(s.engine, s.privileges, d)
		return nil
	}
	triggers, err := sys.Triggers(s.privileges, d)
	for _, t := range triggers {
		s.result.Rows = append(s.result.Rows, sql.Row{t.Stored.Name, t.Event, t.Table.Name, t.Body, t.Time, describe.Created(t.Stored), t.Stored.SQLMode,
			t.Definer.Plain(), describe.ClientCharset, describe.ClientCollation, d.Collation})
	}
	return err
}

// filter keeps the rows of the result that meet a condition on its columns.
func (s *statement) filter(text string) error {
	described, err := describe.ResultColumns(s.engine.Catalog(), s.result.Schema)
	if err != nil {
		return err
	}
	condition, err := s.compiler.Compile(s.ctx, &catalog.Table{Name: "listing", Columns: described, Collation: catalog.DefaultCollation.Name()}, text)
	if err != nil {
		return err
	}
	all := s.result.Rows
	s.result.Rows = nil
	for _, row := range all {
		met, err := sql.EvaluateCondition(s.ctx, condition, row)
		if err != nil {
			return err
		}
		if sql.IsTrue(met) {
			s.result.Rows = append(s.result.Rows, row)
		}
	}
	return nil
}
