package write

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// Foreign keys hold under concurrency by two rules. Whoever writes a child share-locks its parent until
// the commit. Whoever changes a parent holds it exclusively, and then looks for children with a locking
// read, which sees every commit. So of two such transactions one waits, and then sees the other's work.

// maxCascadeDepth is MySQL's limit.
const maxCascadeDepth = 15

// The referential actions that change children. Any other restricts.
const (
	Cascade = "CASCADE"
	SetNull = "SET NULL"
)

// Link is a foreign key with both of its ends resolved.
type Link struct {
	Key *catalog.ForeignKey
	// Parent is nil if the table, or a column of it, does not exist.
	Child, Parent *catalog.Table
	// The positions of the key's columns in each table.
	ChildColumns, ParentColumns []int

	childWriter *Writer
}

type links struct{ parents, children []*Link }

// Parents returns the foreign keys that t declares.
func Parents(c *catalog.Catalog, t *catalog.Table) []*Link {
	links := make([]*Link, len(t.ForeignKeys))
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		l := &Link{Key: key, Child: t}
		links[i] = l
		for _, id := range key.Columns {
			l.ChildColumns = append(l.ChildColumns, t.Position(id))
		}
		if database := c.Database(key.ParentDatabase); database != nil {
			l.Parent = c.Table(database.ID, key.ParentTable)
		}
		if l.Parent == nil {
			continue
		}
		for _, name := range key.ParentColumns {
			l.ParentColumns = append(l.ParentColumns, l.Parent.PositionOf(name))
		}
		if slices.Contains(l.ParentColumns, -1) {
			l.Parent = nil
		}
	}
	return links
}

// Children returns the foreign keys that name t as their parent, its own included.
func Children(c *catalog.Catalog, t *catalog.Table) []*Link {
	var links []*Link
	database := c.DatabaseByID(t.Database).Name
	for _, child := range c.Children(database, t.Name) {
		for _, l := range Parents(c, child) {
			if strings.EqualFold(l.Key.ParentDatabase, database) && strings.EqualFold(l.Key.ParentTable, t.Name) {
				links = append(links, l)
			}
		}
	}
	return links
}

// IndexOn finds a way into t by the columns at positions: the row key, for which it returns nil, or an index.
func IndexOn(t *catalog.Table, positions []int) (index *catalog.Index, found bool) {
	leads := func(parts []catalog.KeyPart) bool {
		return len(parts) >= len(positions) && slices.EqualFunc(parts[:len(positions)], positions, func(part catalog.KeyPart, position int) bool {
			return part.Prefix == 0 && part.Column == t.Columns[position].ID
		})
	}
	if leads(t.Key) {
		return nil, true
	}
	for i := range t.Indexes {
		if leads(t.Indexes[i].Parts) {
			return &t.Indexes[i], true
		}
	}
	return nil, false
}

func (w *Writer) linked() *links {
	if w.links == nil {
		w.links = &links{}
		if w.session.Variables().ForeignKeyChecks {
			c := w.session.Txn.Catalog()
			w.links.parents, w.links.children = Parents(c, w.table), Children(c, w.table)
		}
	}
	return w.links
}

// pick returns the cells at positions, or nil if any is NULL: such a key refers to nothing.
func pick(row engine.Row, positions []int) [][]byte {
	cells := make([][]byte, len(positions))
	for i, position := range positions {
		if cells[i] = row[position]; cells[i] == nil {
			return nil
		}
	}
	return cells
}

func differs(old, row engine.Row, positions []int) bool {
	return old == nil || row == nil || slices.ContainsFunc(positions, func(i int) bool { return !sameCell(old[i], row[i]) })
}

// requireParents checks the foreign keys that row sets anew. old is nil for an insert.
func (w *Writer) requireParents(ctx *sql.Context, old, row engine.Row) error {
	for _, l := range w.linked().parents {
		if differs(old, row, l.ChildColumns) {
			if err := l.RequireParent(ctx, w.session.Txn, row, engine.Shared); err != nil {
				return err
			}
		}
	}
	return nil
}

// RequireParent fails unless the child row's parent exists, which it locks in the given mode.
func (l *Link) RequireParent(ctx *sql.Context, txn *engine.Txn, row engine.Row, lock engine.LockMode) error {
	cells := pick(row, l.ChildColumns)
	if cells == nil {
		return nil
	}
	if l.Parent != nil {
		if index, found := IndexOn(l.Parent, l.ParentColumns); found {
			parent, err := txn.Scan(l.Parent, engine.Scan{
				Index: index, Ranges: []engine.Range{{Equal: cells}}, Columns: l.ParentColumns,
				Unordered: true, Lock: lock, OwnWrites: engine.UpToNow, Limit: 1,
			}).Next(ctx)
			if parent != nil || err != nil {
				return err
			}
		}
	}
	return l.violation(txn.Catalog(), sqlerr.NoReferencedRow, "Cannot add or update a child row")
}

// visitChildren acts on the children of old, which has become row, or nil if it was deleted.
func (w *Writer) visitChildren(ctx *sql.Context, old, row engine.Row, depth int) error {
	for _, l := range w.linked().children {
		if l.Parent == nil || !differs(old, row, l.ParentColumns) {
			continue
		}
		action := l.Key.OnUpdate
		if row == nil {
			action = l.Key.OnDelete
		}
		restricts := action != Cascade && action != SetNull
		children, err := w.childrenOf(ctx, l, old, restricts)
		switch {
		case err != nil:
			return err
		case len(children) == 0:
			continue
		case restricts:
			return w.referenced(l)
		case depth >= maxCascadeDepth-1:
			return sqlerr.New(sqlerr.CascadeTooDeep, "Foreign key cascade delete/update exceeds max depth of %d.", maxCascadeDepth)
		}
		if l.childWriter == nil {
			if l.childWriter, err = w.cascadeWriter(ctx, l.Child); err != nil {
				return err
			}
		}
		for _, child := range children {
			if err := l.childWriter.follow(ctx, l, action, child, row, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// childrenOf locks the children of parent and returns their keys: all, or one if that is enough.
func (w *Writer) childrenOf(ctx *sql.Context, l *Link, parent engine.Row, justOne bool) ([]engine.Row, error) {
	cells := pick(parent, l.ParentColumns)
	if cells == nil {
		return nil, nil
	}
	index, found := IndexOn(l.Child, l.ChildColumns)
	if !found {
		return nil, w.referenced(l)
	}
	scan := engine.Scan{Index: index, Ranges: []engine.Range{{Equal: cells}}, Unordered: true, Lock: engine.Exclusive, OwnWrites: engine.UpToNow}
	for _, part := range l.Child.Key {
		scan.Columns = append(scan.Columns, l.Child.Position(part.Column))
	}
	if justOne {
		scan.Lock, scan.Limit = engine.Shared, 1
	}
	var children []engine.Row
	for cursor := w.session.Txn.Scan(l.Child, scan); !justOne || children == nil; {
		child, err := cursor.Next(ctx)
		if child == nil {
			return children, err
		}
		children = append(children, cloneRow(child))
	}
	return children, nil
}

// follow carries out a referential action on one child of parent, which is nil if it was deleted.
func (w *Writer) follow(ctx *sql.Context, l *Link, action string, key, parent engine.Row, depth int) error {
	if action == Cascade && parent == nil {
		_, err := w.remove(ctx, key, depth)
		return err
	}
	old, err := w.current(ctx, key)
	if old == nil {
		return err
	}
	row := slices.Clone(old)
	for i, position := range l.ChildColumns {
		row[position] = nil
		if action == Cascade {
			row[position] = parent[l.ParentColumns[i]]
		}
		if !fits(&w.table.Columns[position], row[position]) {
			return w.referenced(l)
		}
	}
	_, err = w.update(ctx, old, row, nil, depth)
	return err
}

// fits reports whether c can hold its parent column's cell. Their types differ at most in length.
func fits(c *catalog.Column, cell []byte) bool {
	switch {
	case cell == nil:
		return c.Nullable
	case c.Type.Kind.IsText():
		return int64(utf8.RuneCount(cell)) <= c.Type.Length
	case c.Type.Kind.IsBinary():
		return int64(len(cell)) <= c.Type.Length
	}
	return true
}

func (w *Writer) referenced(l *Link) error {
	return l.violation(w.session.Txn.Catalog(), sqlerr.RowIsReferenced, "Cannot delete or update a parent row")
}

func (l *Link) violation(c *catalog.Catalog, code sqlerr.Code, what string) error {
	database := c.DatabaseByID(l.Child.Database).Name
	return sqlerr.New(code, "%s: a foreign key constraint fails (%s.%s, %s)",
		what, grammar.QuoteName(database), grammar.QuoteName(l.Child.Name), columns.ForeignKeyText(database, l.Child, l.Key))
}
