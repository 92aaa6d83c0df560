package ddl

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/write"
)

func (s *statement) createTable(n *grammar.CreateTable) error {
	privileges := []sql.PrivilegeType{sql.PrivilegeType_Create}
	if n.Query != nil {
		privileges = append(privileges, sql.PrivilegeType_Insert)
	}
	p, err := s.claim(n.Table, engine.Shared, privileges...)
	if err != nil {
		return err
	}
	if err := p.needFree(); err != nil {
		return s.excuse(n.IfNotExists && p.taken(), err)
	}
	var (
		t       *catalog.Table
		queried []catalog.Column
	)
	if n.Query != nil {
		if queried, err = s.columnsOf(n.Query); err != nil {
			return err
		}
	}
	if n.Like != nil {
		t, err = s.copyOf(*n.Like, p)
	} else {
		d := s.newDraft(p.database, &catalog.Table{Database: p.database.ID, Name: p.Name.Name, Collation: p.database.Collation})
		t, err = d.Table, d.edit(&grammar.AlterTable{Definitions: n.Definitions}, queried...)
	}
	if err != nil {
		return err
	}
	if t, err = s.change.CreateTable(s.ctx, t); err != nil {
		return err
	}
	if err := s.checkLinks(t.ID, nil); err != nil {
		return err
	}
	if n.AutoIncrement != nil && autoIncrementOf(t) >= 0 {
		if err := s.change.SetAutoIncrement(s.ctx, t, *n.AutoIncrement); err != nil {
			return err
		}
	}
	if n.Query == nil {
		return nil
	}
	return s.fill(t, queried, n.Query)
}

func autoIncrementOf(t *catalog.Table) int {
	return slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.AutoIncrement })
}

// copyOf returns the table that LIKE makes: the same in all but its foreign keys and the names of its checks.
func (s *statement) copyOf(name grammar.Name, target place) (*catalog.Table, error) {
	name, err := s.require(name, sql.PrivilegeType_Select)
	if err != nil {
		return nil, err
	}
	source := find(s.change.Catalog(), name)
	if err := source.needTable(); err != nil {
		return nil, err
	}
	from := s.newDraft(source.database, source.table).Table
	t := &catalog.Table{
		Database: target.database.ID, Name: target.Name.Name, Columns: from.Columns, Key: from.Key, Partitioning: from.Partitioning,
		Checks: from.Checks, Collation: from.Collation, Comment: from.Comment, Expiry: from.Expiry,
		LastColumnID: from.LastColumnID, LastFamilyID: from.LastFamilyID,
	}
	for _, f := range from.Families {
		t.Families = append(t.Families, catalog.Family{ID: f.ID, Name: f.Name, Retention: f.Retention, Dynamic: f.Dynamic})
	}
	for _, i := range from.Indexes {
		t.Indexes = append(t.Indexes, catalog.Index{Name: i.Name, Parts: i.Parts, Unique: i.Unique, Kind: i.Kind, Comment: i.Comment})
	}
	for i := range t.Checks {
		t.Checks[i].Name = t.Name + checkInfix + strconv.Itoa(i+1)
	}
	return t, nil
}

// columnsOf returns the columns of a query's result.
func (s *statement) columnsOf(query ast.SelectStatement) ([]catalog.Column, error) {
	schema, err := s.queries.Describe(s.ctx, query)
	if err != nil {
		return nil, err
	}
	return describe.ResultColumns(s.session.Txn.Catalog(), schema)
}

// addQueried puts the columns of CREATE ... SELECT last. A declared column of the same name stands in.
func (d *draft) addQueried(queried []catalog.Column) {
	declared := len(d.Columns)
	for _, c := range queried {
		if i := d.PositionOf(c.Name); i >= 0 && i < declared {
			c = d.Columns[i]
			d.Columns = slices.Delete(d.Columns, i, i+1)
			declared--
		} else {
			c.ID = d.NewColumnID()
		}
		d.Columns = append(d.Columns, c)
	}
}

// fill inserts the rows of CREATE ... SELECT.
func (s *statement) fill(t *catalog.Table, queried []catalog.Column, query ast.SelectStatement) (err error) {
	positions, given := make([]int, len(queried)), make([]bool, len(t.Columns))
	for i, c := range queried {
		positions[i] = t.PositionOf(c.Name)
		given[positions[i]] = true
	}
	defaults, err := s.defaultsOf(t, given)
	if err != nil {
		return err
	}
	schema, rows, err := s.queries.Query(s.ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Close(s.ctx)) }()
	writer, lenient := write.NewWriter(s.session, s.compiler, t), !s.session.Variables().Strict
	for count := 1; s.ctx.Err() == nil; count++ {
		values, err := rows.Next(s.ctx)
		if errors.Is(err, io.EOF) {
			s.countRecords(uint64(count - 1))
			return nil
		} else if err != nil {
			return err
		}
		row := make(engine.Row, len(t.Columns))
		for i, position := range positions {
			if row[position], err = columns.Store(s.ctx, &t.Columns[position], values[i], schema[i].Type, count, lenient); err != nil {
				return err
			}
		}
		if err := defaults.fill(row, count); err != nil {
			return err
		}
		if err := writer.Add(s.ctx, row); err != nil {
			return err
		}
	}
	return s.ctx.Err()
}
