package ddl

import (
	"slices"
	"strconv"
	"strings"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// MySQL names a constraint after its table, one of these and a number.
const (
	checkInfix      = "_chk_"
	foreignKeyInfix = "_ibfk_"
)

const maxChecks = 1024

func checkNames(t *catalog.Table) (names []string) {
	for _, check := range t.Checks {
		names = append(names, check.Name)
	}
	return names
}

func foreignKeyNames(t *catalog.Table) (names []string) {
	for _, key := range t.ForeignKeys {
		names = append(names, key.Name)
	}
	return names
}

// numberOf returns the number of a name that was made from the prefix, or zero.
func numberOf(name, prefix string) int {
	digits, made := strings.CutPrefix(catalog.Fold(name), catalog.Fold(prefix))
	if n, err := strconv.ParseUint(digits, 10, 31); made && err == nil {
		return int(n)
	}
	return 0
}

func nextName(prefix string, names []string) string {
	last := 0
	for _, name := range names {
		last = max(last, numberOf(name, prefix))
	}
	return prefix + strconv.Itoa(last+1)
}

func (d *draft) addChecks(given []grammar.Check, enforcements []grammar.Enforcement) error {
	if len(d.Checks)+len(given) > maxChecks {
		return refuse("A table has at most %d check constraints", maxChecks)
	}
	for _, e := range enforcements {
		i := slices.IndexFunc(d.Checks, func(c catalog.Check) bool { return strings.EqualFold(c.Name, e.Check) })
		if i < 0 {
			return noSuchPart(grammar.Part{Object: grammar.CheckObject, Name: e.Check})
		}
		d.Checks[i].Enforced = e.Enforced
	}
	for _, g := range given {
		check := catalog.Check{Name: g.Name, Expression: "(" + grammar.ExpressionText(g.Condition) + ")", Enforced: g.Enforced}
		if check.Name == "" {
			check.Name = nextName(d.Name+checkInfix, checkNames(d.Table))
		}
		if err := checkName(check.Name, "constraint", sqlerr.BadIndexName); err != nil {
			return err
		}
		if err := checkCondition(check.Name, g.Condition); err != nil {
			return err
		}
		if g.Column != "" && slices.ContainsFunc(d.columnsRead(check.Expression), func(name string) bool { return !strings.EqualFold(name, g.Column) }) {
			return sqlerr.New(sqlerr.CheckOnOtherColumn, "Column check constraint '%s' references other column.", check.Name)
		}
		d.Checks = append(d.Checks, check)
	}
	slices.SortStableFunc(d.Checks, func(a, b catalog.Check) int { return strings.Compare(catalog.Fold(a.Name), catalog.Fold(b.Name)) })
	return nil
}

func (d *draft) checkColumnsOfCheck(check catalog.Check) error {
	for _, name := range d.columnsRead(check.Expression) {
		i := d.PositionOf(name)
		if i < 0 {
			return sqlerr.New(sqlerr.CheckUnknownColumn, "Check constraint '%s' refers to non-existing column '%s'.", check.Name, name)
		}
		if d.Columns[i].AutoIncrement {
			return sqlerr.New(sqlerr.CheckAutoIncrement, "Check constraint '%s' cannot refer to an auto-increment column.", check.Name)
		}
		for _, key := range d.ForeignKeys {
			if changesChild(key) && slices.Contains(key.Columns, d.Columns[i].ID) {
				return sqlerr.New(sqlerr.CheckOnCascade, "Column '%s' cannot be used in a check constraint '%s': "+
					"needed in a foreign key constraint '%s' referential action.", name, check.Name, key.Name)
			}
		}
	}
	return nil
}

// requireUniqueConstraints refuses a check or a foreign key of t that is named like another in its database.
func (s *statement) requireUniqueConstraints(t *catalog.Table) error {
	if len(t.Checks)+len(t.ForeignKeys) == 0 {
		return nil
	}
	tables := s.change.Catalog().Tables(t.Database)
	repeated := func(namesOf func(*catalog.Table) []string) string {
		counts := map[string]int{}
		for _, other := range tables {
			for _, name := range namesOf(other) {
				counts[catalog.Fold(name)]++
			}
		}
		for _, name := range namesOf(t) {
			if counts[catalog.Fold(name)] > 1 {
				return name
			}
		}
		return ""
	}
	if name := repeated(checkNames); name != "" {
		return sqlerr.New(sqlerr.DuplicateCheck, "Duplicate check constraint name '%s'.", name)
	}
	if name := repeated(foreignKeyNames); name != "" {
		return sqlerr.New(sqlerr.DuplicateForeignKey, "Duplicate foreign key constraint name '%s'", name)
	}
	return nil
}
