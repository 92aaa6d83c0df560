package ddl

import (
	"cmp"
	"slices"
	"strings"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

func withOptions(r catalog.Retention, given grammar.Retention) catalog.Retention {
	return catalog.Retention{
		Versions: valueOr(given.Versions, r.Versions), MinVersions: valueOr(given.MinVersions, r.MinVersions), TTL: valueOr(given.TTL, r.TTL),
	}
}

// startFamily adds a family with the given options, and the database's for the rest.
func (d *draft) startFamily(id catalog.FamilyID, name string, given grammar.Retention) *catalog.Family {
	inherited := cmp.Or(d.database.Retention, catalog.DefaultRetention)
	inherited.Versions = max(inherited.Versions, valueOr(given.MinVersions, 0))
	inherited.MinVersions = min(inherited.MinVersions, valueOr(given.Versions, inherited.Versions))
	if given.TTL == nil && inherited.TTL != 0 {
		d.inheritsTTL = append(d.inheritsTTL, id)
	}
	if d.database.Retention.Versions == 0 {
		inherited = catalog.DefaultRetention
	}
	d.Families = append(d.Families, catalog.Family{ID: id, Name: name, Retention: withOptions(inherited, given)})
	return &d.Families[len(d.Families)-1]
}

func (d *draft) unknownFamily(name string) error {
	return refuse("Table '%s' has no family '%s'", d.Name, name)
}

func (d *draft) editFamilies(n *grammar.AlterTable) error {
	added := n.Families
	if len(added) > engine.MaxFamilies {
		return refuse("A table has at most %d families", engine.MaxFamilies)
	}
	if len(d.Families) == 0 {
		first := grammar.Family{Name: catalog.DefaultFamily}
		if i := slices.IndexFunc(added, func(f grammar.Family) bool { return strings.EqualFold(f.Name, first.Name) }); i >= 0 {
			first.Columns, first.Dynamic, first.Retention = added[i].Columns, added[i].Dynamic, added[i].Retention
			added = slices.Concat(added[:i], added[i+1:])
		}
		added = slices.Concat([]grammar.Family{first}, added)
	}
	for i, c := range d.Columns {
		if d.IsDynamic(i) { // The column may have been renamed.
			d.Family(c.Family).Name = c.Name
		}
	}
	placed := map[catalog.ColumnID]catalog.FamilyID{}
	for _, given := range added {
		if err := d.addFamily(given, placed); err != nil {
			return err
		}
	}
	for _, given := range n.AlterFamilies {
		f := d.FamilyNamed(given.Name)
		if f == nil {
			return d.unknownFamily(given.Name)
		}
		if given.Dynamic && !f.Dynamic {
			return refuse("Family '%s' has declared columns and cannot become DYNAMIC", f.Name)
		}
		f.Retention = withOptions(f.Retention, given.Retention)
		if err := d.place(f, placed, given.Columns...); err != nil {
			return err
		}
	}
	for _, c := range n.Columns {
		if c.Family == "" {
			continue
		}
		f := d.FamilyNamed(c.Family)
		if f == nil {
			return d.unknownFamily(c.Family)
		}
		if err := d.place(f, placed, c.Name); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) addFamily(given grammar.Family, placed map[catalog.ColumnID]catalog.FamilyID) error {
	var id catalog.FamilyID
	if d.FamilyNamed(given.Name) != nil {
		return duplicateFamily(given.Name)
	} else if len(d.Families) > 0 {
		id = d.NewFamilyID()
	} else if given.Dynamic {
		return refuse("The default family holds the key and cannot be DYNAMIC")
	}
	f := d.startFamily(id, given.Name, given.Retention)
	if f.Dynamic = given.Dynamic; !f.Dynamic {
		return d.place(f, placed, given.Columns...)
	}
	if i := d.PositionOf(f.Name); i >= 0 {
		f.Name = d.Columns[i].Name
	} else {
		d.Columns = append(d.Columns, catalog.Column{ID: d.NewColumnID(), Name: f.Name, Type: catalog.Type{Kind: catalog.KindJSON}, Nullable: true})
	}
	return d.place(f, placed, f.Name)
}

func duplicateFamily(name string) error { return refuse("Duplicate family name '%s'", name) }

// place moves columns into a family. placed holds those that the statement has put in one already.
func (d *draft) place(f *catalog.Family, placed map[catalog.ColumnID]catalog.FamilyID, names ...string) error {
	for _, name := range names {
		i := d.PositionOf(name)
		if i < 0 {
			return d.unknownColumn(name)
		}
		c := &d.Columns[i]
		if other, again := placed[c.ID]; (again && other != f.ID) || (d.IsDynamic(i) && c.Family != f.ID) {
			return refuse("Column '%s' is in family '%s' already", c.Name, d.Family(c.Family).Name)
		}
		if f.Dynamic && !strings.EqualFold(c.Name, f.Name) {
			return refuse("Family '%s' is DYNAMIC and takes no declared columns", f.Name)
		}
		c.Family, placed[c.ID] = f.ID, f.ID
	}
	return nil
}

// dropFamily drops a family with its columns.
func (d *draft) dropFamily(name string) (found bool, err error) {
	f := d.FamilyNamed(name)
	if f == nil {
		return false, nil
	}
	id := f.ID
	if id == 0 {
		return true, refuse("The default family holds the key and cannot be dropped")
	}
	for _, c := range slices.Clone(d.Columns) {
		if c.Family == id {
			if err := d.dropColumn(c.ID); err != nil {
				return true, err
			}
		}
	}
	d.Families = slices.DeleteFunc(d.Families, func(f catalog.Family) bool { return f.ID == id })
	return true, nil
}

func (d *draft) setExpiry(given *grammar.Expiry) error {
	switch {
	case given != nil && given.Column != "":
		i := d.PositionOf(given.Column)
		if i < 0 {
			return d.unknownColumn(given.Column)
		}
		d.Expiry = catalog.RowExpiry{At: d.Columns[i].ID}
	case given != nil:
		d.Expiry = catalog.RowExpiry{After: given.After}
	case len(d.old.Columns) == 0:
		d.Expiry.After = d.database.ExpireAfter
	}
	if d.Expiry.At != 0 && d.Position(d.Expiry.At) < 0 {
		return refuse("Cannot drop column '%s': rows expire at it; add EXPIRE ROWS NONE", d.old.Columns[d.old.Position(d.Expiry.At)].Name)
	}
	return nil
}

func (d *draft) checkFamilies() error {
	for i := range d.Families {
		f := &d.Families[i]
		if d.FamilyNamed(f.Name) != f {
			return duplicateFamily(f.Name)
		}
		if err := checkName(f.Name, "family", sqlerr.BadColumnName); err != nil {
			return err
		}
		for j := range d.Columns {
			if c := &d.Columns[j]; c.Family == f.ID {
				if err := d.checkMember(f, c); err != nil {
					return err
				}
			}
		}
	}
	// These clauses are dumped inside a comment, which MySQL would end at such a name.
	if strings.Contains(strings.Join(describe.Clauses(d.database, d.Table), " "), "*/") {
		return refuse("A name in FAMILY, EXPIRE ROWS or PARTITION BY cannot contain */")
	}
	return nil
}

func (d *draft) checkMember(f *catalog.Family, c *catalog.Column) error {
	switch {
	case d.InKey(c.ID) && f.ID != 0:
		return refuse("Column '%s' is part of the primary key and cannot be in family '%s'", c.Name, f.Name)
	case f.Dynamic && (c.Type.Kind != catalog.KindJSON || !c.Nullable || c.Generated != ""):
		return refuse("Column '%s' shows a DYNAMIC family and must be a plain JSON column that allows NULL", c.Name)
	case d.InKey(c.ID) || !f.Empties():
		return nil
	}
	obstacle := d.obstacleToTTL(c)
	if obstacle == "" {
		return nil
	}
	if !slices.Contains(d.inheritsTTL, f.ID) {
		return refuse("The TTL of family '%s' could empty column '%s', which %s; use EXPIRE ROWS or MIN_VERSIONS 1", f.Name, c.Name, obstacle)
	}
	f.TTL = 0
	sqlerr.Warn(d.session, refuse("Family '%s' does not get the database's TTL: it could empty column '%s', which %s", f.Name, c.Name, obstacle))
	return nil
}

// obstacleToTTL says why the passing of time may not empty a column, if it may not.
func (d *draft) obstacleToTTL(c *catalog.Column) string {
	if reason := engine.MustLast(d.Table, d.Position(c.ID)); reason != "" {
		return reason
	}
	if derived := d.derivedFrom(c); derived != "" {
		return "would leave " + derived + " stale"
	}
	return ""
}
