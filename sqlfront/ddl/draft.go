package ddl

import (
	"slices"
	"strings"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// draft is the next version of a table. CREATE TABLE is an ALTER of a table with no columns, so
// the two share every rule. A draft never holds the hidden key: that is the engine's to add.
type draft struct {
	*statement
	*catalog.Table
	old      *catalog.Table
	database *catalog.Database
	// declaredNull marks the columns that the statement calls NULL, which a primary key then refuses.
	declaredNull map[catalog.ColumnID]bool
	// read remembers the columns that each expression reads.
	read map[string][]string
	// newIDs holds, by folded name, the ids of the columns that the statement adds.
	newIDs map[string]catalog.ColumnID
	// addedKeys names the foreign keys that the statement adds.
	addedKeys []string
	// inheritsTTL lists the new families that are to get the database's TTL, if they can have one.
	inheritsTTL []catalog.FamilyID
}

func (s *statement) newDraft(database *catalog.Database, old *catalog.Table) *draft {
	d := &draft{statement: s, Table: old.Clone(), old: old, database: database, declaredNull: map[catalog.ColumnID]bool{}, read: map[string][]string{}}
	if old.Keyless() {
		d.Columns, d.Key = d.Columns[:len(d.Columns)-1], nil
	}
	return d
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// edit applies a statement's clauses, and holds the result to the rules. queried holds the columns
// of CREATE ... SELECT.
func (d *draft) edit(n *grammar.AlterTable, queried ...catalog.Column) error {
	d.newIDs = map[string]catalog.ColumnID{}
	for _, c := range n.Columns {
		if c.Replaces == "" {
			d.newIDs[catalog.Fold(c.Name)] = d.NewColumnID()
		}
	}
	return inOrder(
		func() error { return d.setOptions(&n.Definitions) },
		func() error { return d.dropParts(n.Drops) },
		func() error { return d.editColumns(n) },
		func() error { return d.addColumns(n.Columns) },
		func() error {
			d.addQueried(queried)
			if n.ConvertTo != nil {
				return d.convertText(*n.ConvertTo)
			}
			return nil
		},
		func() error { return d.editFamilies(n) },
		d.checkColumns,
		d.checkDependencies,
		func() error { return d.renameIndexes(n.Renames) },
		func() error { return d.addIndexes(n.Indexes) },
		d.checkIndexes,
		func() error { return d.addChecks(n.Checks, n.Enforcements) },
		func() error { return d.addForeignKeys(n.ForeignKeys) },
		d.checkExpressions,
		func() error { return d.setPartitioning(n.Partitioning) },
		func() error { return d.setExpiry(n.Expiry) },
		d.checkFamilies,
	)
}

func (d *draft) setOptions(given *grammar.Definitions) error {
	collation, err := collationOf(given.Text, columns.Collation(d.Collation))
	if err != nil {
		return err
	}
	d.Collation, d.Comment = collation.Name(), valueOr(given.Comment, d.Comment)
	return checkComment(d.Comment, maxTableComment, sqlerr.TableCommentTooLong, "table", d.Name)
}

// dropParts drops the columns last, so that what needs one may go in the same statement.
func (d *draft) dropParts(parts []grammar.Part) error {
	for _, holdsCells := range []bool{false, true} {
		for _, part := range parts {
			if holdsCells != (part.Object == grammar.ColumnObject || part.Object == grammar.FamilyObject) {
				continue
			}
			found, err := d.dropPart(part)
			if err == nil && !found {
				err = d.excuse(part.IfExists, noSuchPart(part))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) dropPart(part grammar.Part) (found bool, err error) {
	named := func(name string) bool { return strings.EqualFold(name, part.Name) }
	may := func(object grammar.Object) bool {
		return part.Object == object || part.Object == grammar.ConstraintObject
	}
	switch {
	case part.Object == grammar.FamilyObject:
		return d.dropFamily(part.Name)
	case part.Object == grammar.ColumnObject:
		i := d.PositionOf(part.Name)
		if i < 0 {
			return false, nil
		}
		return true, d.dropColumn(d.Columns[i].ID)
	case may(grammar.IndexObject) && named(grammar.PrimaryName):
		found, d.Key = len(d.Key) > 0, nil
		return found, nil
	}
	count := func() int { return len(d.Indexes) + len(d.Checks) + len(d.ForeignKeys) }
	before := count()
	d.Indexes = slices.DeleteFunc(d.Indexes, func(i catalog.Index) bool {
		return named(i.Name) && (part.Object == grammar.IndexObject || i.Unique && may(grammar.IndexObject))
	})
	d.Checks = slices.DeleteFunc(d.Checks, func(c catalog.Check) bool { return named(c.Name) && may(grammar.CheckObject) })
	d.ForeignKeys = slices.DeleteFunc(d.ForeignKeys, func(k catalog.ForeignKey) bool { return named(k.Name) && may(grammar.ForeignKeyObject) })
	if before-count() > 1 {
		return true, sqlerr.New(sqlerr.AmbiguousConstraint, "Table has multiple constraints with the name '%s'. Use constraint specific 'DROP' clause.", part.Name)
	}
	return count() < before, nil
}

func noSuchPart(part grammar.Part) error {
	switch part.Object {
	case grammar.CheckObject:
		return sqlerr.New(sqlerr.UnknownCheck, "Check constraint '%s' is not found in the table.", part.Name)
	case grammar.ConstraintObject:
		return sqlerr.New(sqlerr.UnknownConstraint, "Constraint '%s' does not exist.", part.Name)
	case grammar.FamilyObject:
		return sqlerr.New(sqlerr.CannotDrop, "Can't DROP FAMILY '%s'; check that it exists", part.Name)
	}
	return sqlerr.New(sqlerr.CannotDrop, "Can't DROP '%s'; check that column/key exists", part.Name)
}
