package adapter

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/session"
	"cellar/sqlfront/usage"
)

// Columns of a scan that are not the table's own.
const (
	// unread is one that the statement never looks at. It is left NULL.
	unread     = -1
	generation = -2
)

// wholeTable is the one partition of a table: the engine merges hash slots itself.
type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }

func (*table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	return t.rows(ctx, t.access)
}

// positions returns, for each column of Schema, where it stands in the table's shape.
func (t *table) positions() []int {
	positions := slices.Clone(t.projectedFrom)
	if t.projections == nil {
		for i := range t.schema {
			positions = append(positions, i)
		}
	}
	for i, position := range positions {
		switch {
		case t.schema[position].Name == usage.GenerationColumn:
			positions[i] = generation
		case !t.usage.Column(t.shape.Name, t.shape.Columns[position].Name):
			positions[i] = unread
		}
	}
	return positions
}

// narrowScan says which columns, and which keys of dynamic ones, a scan of rows reads.
func (t *table) narrowScan(scan *engine.Scan, positions []int) {
	stored := slices.DeleteFunc(slices.Clone(positions), func(position int) bool { return position < 0 })
	scan.Columns, scan.Qualifiers = t.usage.Narrow(t.descriptor, stored, false)
}

// rows reads the table by a, or whole if a is nil.
func (t *table) rows(ctx *sql.Context, a *access) (sql.RowIter, error) {
	positions := t.positions()
	if t.supplied != nil {
		return suppliedRows(*t.supplied, positions), nil
	}
	s := session.Of(ctx)
	if err := s.Open(false); err != nil {
		return nil, err
	}
	scan := engine.Scan{Unordered: true, Lock: t.lock, Wait: t.wait, Exact: t.feedsWrite, Generation: slices.Contains(positions, generation)}
	// As in InnoDB, the sources of a write are share-locked under REPEATABLE READ.
	if scan.Lock == engine.NoLock && t.feedsWrite && !s.Characteristics().ReadCommitted {
		scan.Lock = engine.Shared
	}
	if programs.InTrigger(ctx) {
		scan.OwnWrites, scan.Exact = engine.UpToNow, true
	}
	var filter engine.CellFilter
	if a != nil {
		if a.impossible() {
			return sql.RowsToRowIter(), nil
		}
		scan.Index, scan.Ranges, scan.Limit = a.index.descriptor, a.ranges, a.limit
		scan.Unordered, scan.Reverse, filter = !a.ordered, a.reverse, a.cells
	}
	if t.cells {
		return &cellIter{t.descriptor, s.Txn.ScanCells(t.descriptor, scan, filter), positions}, nil
	}
	t.narrowScan(&scan, positions)
	return &rowIter{t.descriptor, s.Txn.Scan(t.descriptor, scan), positions}, nil
}

func suppliedRows(whole []sql.Row, positions []int) sql.RowIter {
	rows := make([]sql.Row, len(whole))
	for n := range rows {
		rows[n] = make(sql.Row, len(positions))
		for i, position := range positions {
			if position >= 0 {
				rows[n][i] = whole[n][position]
			}
		}
	}
	return sql.RowsToRowIter(rows...)
}

type rowIter struct {
	table     *catalog.Table
	cursor    *engine.Cursor
	positions []int
}

func (it *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	cells, err := it.cursor.Next(ctx)
	if err != nil {
		return nil, err
	}
	if cells == nil {
		return nil, io.EOF
	}
	row := make(sql.Row, len(it.positions))
	for i, position := range it.positions {
		switch position {
		case unread:
		case generation:
			row[i] = it.cursor.Generation()
		default:
			if row[i], err = columns.Value(ctx, &it.table.Columns[position].Type, cells[position]); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}

func (*rowIter) Close(*sql.Context) error { return nil }
