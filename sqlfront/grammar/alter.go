package grammar

import "slices"

func (p *parser) createIndex() *AlterTable {
	p.accept("CREATE")
	p.refuseAbsent()
	index := Index{Unique: p.accept("UNIQUE")}
	p.expect("INDEX")
	index.IfNotExists, index.Name = p.accept("IF", "NOT", "EXISTS"), p.name()
	p.indexMethod()
	p.expect("ON")
	a := &AlterTable{Table: p.objectName(), OnlyIndex: true}
	a.Indexes = []Index{p.indexBody(index)}
	for p.method() {
	}
	return a
}

func (p *parser) dropIndex() *AlterTable {
	drop := p.part(IndexObject)
	p.expect("ON")
	a := &AlterTable{Table: p.objectName(), OnlyIndex: true, Drops: []Part{drop}}
	for p.method() {
	}
	return a
}

// method passes over ALGORITHM or LOCK, if one is next.
func (p *parser) method() bool {
	found := p.acceptAny("ALGORITHM", "LOCK") != ""
	if found {
		p.accept("=")
		p.expectAny("DEFAULT", "INSTANT", "INPLACE", "NOCOPY", "COPY", "NONE", "SHARED", "EXCLUSIVE")
	}
	return found
}

func (p *parser) part(object Object) Part {
	return Part{Object: object, IfExists: p.accept("IF", "EXISTS"), Name: p.name()}
}

func (p *parser) alterTable() *AlterTable {
	a := &AlterTable{Table: p.objectName()}
	for more := !p.done(); more; more = p.accept(",") {
		if !p.tableOption(&a.Definitions) {
			p.alteration(a)
		}
		for p.tableOption(&a.Definitions) {
		}
	}
	return a
}

// alteration reads one item of ALTER TABLE. A column may be named family, so the words after that one decide.
func (p *parser) alteration(a *AlterTable) {
	family := p.is(1, "FAMILY") && p.isName(2)
	switch {
	case p.is(1, "PARTITION"):
		p.fail(unsupported("naming a partition"))
	case family && (!p.isType(2) || p.is(3, "DYNAMIC", "VERSIONS", "MIN_VERSIONS", "TTL") || p.is(3, "(") && p.isName(4)) &&
		p.accept("ADD", "FAMILY"):
		a.Families = append(a.Families, p.family())
	case family && !p.is(2, "SET", "DROP") && p.accept("ALTER", "FAMILY"):
		a.AlterFamilies = append(a.AlterFamilies, p.family())
	case family && p.accept("DROP", "FAMILY"):
		a.Drops = append(a.Drops, p.part(FamilyObject))
	case p.accept("ADD"):
		p.addition(a)
	case p.acceptAny("MODIFY", "CHANGE") != "":
		renames := p.is(-1, "CHANGE")
		p.accept("COLUMN")
		old := p.nameAt(0)
		if renames {
			p.name()
		}
		p.placedColumn(a).Replaces = old
	case p.accept("DROP"):
		p.removal(a)
	case p.accept("ALTER"):
		p.adjustment(a)
	case p.accept("RENAME"):
		p.renaming(a)
	case p.accept("CONVERT", "TO"):
		a.ConvertTo = &Text{}
		if !p.textOption(a.ConvertTo) {
			p.failHere()
		}
		p.textOption(a.ConvertTo)
	case p.accept("REMOVE", "PARTITIONING"):
		a.Partitioning = &Partitioning{}
	case p.accept("DISABLE", "KEYS"), p.accept("ENABLE", "KEYS"), p.accept("FORCE"), p.method(),
		p.accept("WITH", "VALIDATION"), p.accept("WITHOUT", "VALIDATION"):
	case p.is(0, "DISABLE", "ENABLE"):
		a.Disabled = new(p.acceptAny("DISABLE", "ENABLE") == "DISABLE")
	default:
		p.unexpected()
	}
	if p.accept("REMOVE", "PARTITIONING") {
		a.Partitioning = &Partitioning{}
	}
}

func (p *parser) addition(a *AlterTable) {
	if !p.accept("COLUMN") && p.constraint(&a.Definitions) {
		return
	}
	if p.accept("(") {
		p.definitionList(&a.Definitions)
		return
	}
	ifNotExists := p.accept("IF", "NOT", "EXISTS")
	p.placedColumn(a).IfNotExists = ifNotExists
}

func (p *parser) placedColumn(a *AlterTable) *Column {
	column := p.column(&a.Definitions)
	if column.First = p.accept("FIRST"); !column.First && p.accept("AFTER") {
		column.After = p.name()
	}
	if column.Family == "" && p.accept("FAMILY") {
		column.Family = p.name()
	}
	a.Columns = append(a.Columns, column)
	return &a.Columns[len(a.Columns)-1]
}

func (p *parser) removal(a *AlterTable) {
	object := ColumnObject
	switch {
	case p.accept("PRIMARY", "KEY"):
		a.Drops = append(a.Drops, Part{Object: IndexObject, Name: PrimaryName})
		return
	case p.accept("FOREIGN", "KEY"):
		object = ForeignKeyObject
	case p.acceptAny("INDEX", "KEY") != "":
		object = IndexObject
	case p.is(0, "CHECK", "CONSTRAINT", "COLUMN"):
		object = Object(p.acceptAny("CHECK", "CONSTRAINT", "COLUMN"))
	}
	a.Drops = append(a.Drops, p.part(object))
	p.acceptAny("RESTRICT", "CASCADE")
}

func (p *parser) adjustment(a *AlterTable) {
	if p.acceptAny("CHECK", "CONSTRAINT") != "" {
		a.Enforcements = append(a.Enforcements, Enforcement{Check: p.name(), Enforced: !p.accept("NOT")})
		p.expect("ENFORCED")
		return
	}
	if p.accept("INDEX") {
		name := p.name()
		p.refuseAbsent()
		p.expect("VISIBLE")
		a.Renames = append(a.Renames, PartRename{IndexObject, name, name})
		return
	}
	p.accept("COLUMN")
	name := p.name()
	switch {
	case p.accept("SET", "DEFAULT"):
		a.Defaults = append(a.Defaults, ColumnDefault{name, p.defaultValue()})
	case p.accept("DROP", "DEFAULT"):
		a.Defaults = append(a.Defaults, ColumnDefault{Column: name})
	case p.accept("SET", "VISIBLE"):
		a.Renames = append(a.Renames, PartRename{ColumnObject, name, name})
	default:
		p.accept("SET")
		p.unexpected()
	}
}

func (p *parser) renaming(a *AlterTable) {
	word := p.acceptAny("COLUMN", "INDEX", "KEY")
	if word == "" {
		p.acceptAny("TO", "AS")
		a.RenameTo = new(p.objectName())
		return
	}
	rename := PartRename{Object: IndexObject, From: p.name()}
	if word == "COLUMN" {
		rename.Object = ColumnObject
	}
	p.expect("TO")
	rename.To = p.name()
	a.Renames = append(a.Renames, rename)
}

// Empty reports whether the statement has no clause with an effect, as with DISABLE KEYS.
func (a *AlterTable) Empty() bool { return a.RenameTo == nil && a.OnlyRenames() }

// OnlyRenames reports whether no clause but RENAME TO has an effect.
func (a *AlterTable) OnlyRenames() bool {
	counts := []int{
		len(a.Columns), len(a.Indexes), len(a.Checks), len(a.Families), len(a.Drops), len(a.Renames), len(a.Defaults),
		len(a.Enforcements), len(a.AlterFamilies),
	}
	return slices.Max(counts) == 0 && a.Text == Text{} && a.Comment == nil && a.AutoIncrement == nil &&
		a.Expiry == nil && a.Partitioning == nil && a.ConvertTo == nil && a.Disabled == nil
}
