package ddl

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/write"
)

func (s *statement) alterTable(n *grammar.AlterTable) error {
	privilege := sql.PrivilegeType_Alter
	if n.OnlyIndex {
		privilege = sql.PrivilegeType_Index
	}
	name, err := s.require(n.Table, privilege)
	if err != nil {
		return err
	}
	if n.Empty() { // Dumps say DISABLE KEYS while they hold the table's lock.
		return find(s.change.Catalog(), name).needTable()
	}
	p, err := s.claimTable(name, engine.Shared)
	if err != nil {
		return err
	}
	if !n.OnlyRenames() {
		if err := s.newDraft(p.database, p.table).alter(n); err != nil {
			return err
		}
	}
	if n.RenameTo == nil {
		return nil
	}
	to, err := s.qualify(*n.RenameTo)
	if err != nil || to == name {
		return err
	}
	return s.renameAll(&grammar.Rename{From: []grammar.Name{name}, To: []grammar.Name{to}})
}

func (d *draft) alter(n *grammar.AlterTable) error {
	if err := d.edit(n); err != nil {
		return err
	}
	d.Disabled = valueOr(n.Disabled, d.Disabled)
	converter, err := d.newConverter(valueOr(n.AutoIncrement, 1))
	if err != nil {
		return err
	}
	var convert func(engine.Row) (engine.Row, error)
	if d.changesCells() {
		convert = converter.convert
	}
	next := d.Clone()
	if d.old.Keyless() { // The engine drops the hidden key if the table now has another.
		next.Columns = append(next.Columns, d.old.Columns[len(d.old.Columns)-1])
	}
	t, err := d.change.AlterTable(d.ctx, next, convert)
	if err != nil {
		return err
	}
	if autoIncrementOf(t) >= 0 && n.AutoIncrement != nil {
		if err := d.change.SetAutoIncrement(d.ctx, t, *n.AutoIncrement); err != nil {
			return err
		}
	}
	d.countRecords(uint64(converter.count))
	return inOrder(d.followColumns, func() error { return d.checkLinks(t.ID, d.old) }, func() error { return d.checkRows(convert != nil) })
}

// checkRows holds the stored rows to the constraints that are new to them. Conversion has seen to the checks.
func (d *draft) checkRows(converted bool) error {
	c := d.change.Catalog()
	t := c.TableByID(d.ID)
	var links []*write.Link
	if d.session.Variables().ForeignKeyChecks {
		links = slices.DeleteFunc(write.Parents(c, t), func(l *write.Link) bool { return !slices.Contains(d.addedKeys, l.Key.Name) })
	}
	newCheck := !converted && slices.ContainsFunc(t.Checks, func(c catalog.Check) bool { return c.Enforced && !slices.Contains(d.old.Checks, c) })
	writer := write.NewWriter(d.session, d.compiler, t)
	if converted || newCheck {
		if err := writer.AllowStoredExpiry(d.ctx); err != nil {
			return err
		}
	}
	if !newCheck && len(links) == 0 {
		return nil
	}
	cursor := d.session.Txn.Scan(t, engine.Scan{Unordered: true, Exact: true})
	for {
		row, err := cursor.Next(d.ctx)
		if row == nil {
			return err
		}
		if newCheck {
			if err := writer.Complete(d.ctx, slices.Clone(row)); err != nil {
				return err
			}
		}
		for _, l := range links {
			if err := l.RequireParent(d.ctx, d.session.Txn, row, engine.NoLock); err != nil { // The change holds the whole parent.
				return err
			}
		}
	}
}
