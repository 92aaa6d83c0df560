package grammar

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
)

func (p *parser) createTable() *CreateTable {
	t := &CreateTable{IfNotExists: p.accept("IF", "NOT", "EXISTS"), Table: p.objectName()}
	if enclosed := p.accept("(", "LIKE"); enclosed || p.accept("LIKE") {
		if t.Like = new(p.objectName()); enclosed {
			p.expect(")")
		}
		return t
	}
	if !p.startsQuery() && p.accept("(") {
		p.definitionList(&t.Definitions)
	}
	for first := true; !p.done() && !p.startsQuery(); first = false {
		if !first {
			p.accept(",")
		}
		if p.accept("FAMILY") {
			t.Families = append(t.Families, p.family())
		} else if !p.tableOption(&t.Definitions) {
			p.unexpected()
		}
	}
	if !p.done() {
		p.accept("AS")
		t.Query = p.query()
	}
	return t
}

func (p *parser) startsQuery() bool {
	return p.is(0, "AS", "SELECT", "WITH", "TABLE", "VALUES") || p.is(0, "(") && p.is(1, "SELECT", "WITH", "(")
}

// query reads the rest of the statement as a query.
func (p *parser) query() ast.SelectStatement {
	query, err := ParseQuery(p.text[p.token(0).start:], p.mode)
	if err != nil {
		p.fail(err)
	}
	p.at = len(p.tokens)
	return query
}

// definitionList reads up to and including the closing parenthesis.
func (p *parser) definitionList(d *Definitions) {
	for more := true; more; more = p.accept(",") {
		if !p.constraint(d) {
			d.Columns = append(d.Columns, p.column(d))
		}
	}
	if !p.accept(")") {
		p.unexpected()
	}
}

// constraint reads an index or a constraint, if one is next.
func (p *parser) constraint(d *Definitions) bool {
	name, constrains := p.constraintName()
	switch {
	case p.accept("PRIMARY", "KEY"):
		index := p.index(Index{Primary: true, Unique: true})
		index.Name = PrimaryName
		d.Indexes = append(d.Indexes, index)
	case p.accept("UNIQUE"):
		p.acceptAny("INDEX", "KEY")
		d.Indexes = append(d.Indexes, p.index(Index{Name: name, Unique: true}))
	case p.accept("FOREIGN", "KEY"):
		indexName := name
		if !p.is(0, "(") {
			if given := p.name(); name == "" {
				indexName = given
			}
		}
		p.references(d, ForeignKey{Name: name, Columns: p.someNames()}, indexName)
	case p.accept("CHECK"):
		d.Checks = append(d.Checks, p.check(name))
	case constrains, p.is(0, "FULLTEXT", "SPATIAL"):
		p.unexpected()
	case p.acceptAny("INDEX", "KEY") != "":
		d.Indexes = append(d.Indexes, p.index(Index{}))
	default:
		return false
	}
	return true
}

func (p *parser) constraintName() (name string, found bool) {
	if found = p.accept("CONSTRAINT"); found && !p.is(0, "PRIMARY", "UNIQUE", "FOREIGN", "CHECK") {
		name = p.name()
	}
	return name, found
}

func (p *parser) check(name string) Check {
	check := Check{Name: name, Condition: p.enclosedExpression(), Enforced: !p.accept("NOT", "ENFORCED")}
	p.accept("ENFORCED")
	return check
}

func (p *parser) references(d *Definitions, key ForeignKey, indexName string) {
	p.expect("REFERENCES")
	if key.Parent = p.objectName(); p.is(0, "(") {
		key.ParentColumns = p.someNames()
	}
	if p.accept("MATCH") && p.expectAny("SIMPLE", "FULL", "PARTIAL") != "SIMPLE" {
		p.fail(unsupported("MATCH FULL and MATCH PARTIAL"))
	}
	for range 2 {
		if key.OnDelete == "" && p.accept("ON", "DELETE") {
			key.OnDelete = p.referentialAction()
		} else if key.OnUpdate == "" && !p.isNow(2) && p.accept("ON", "UPDATE") {
			key.OnUpdate = p.referentialAction()
		}
	}
	index := Index{Name: indexName, ForForeignKey: true}
	for _, column := range key.Columns {
		index.Parts = append(index.Parts, IndexPart{Column: column})
	}
	d.ForeignKeys, d.Indexes = append(d.ForeignKeys, key), append(d.Indexes, index)
}

func (p *parser) referentialAction() string {
	switch {
	case p.accept("SET", "NULL"):
		return "SET NULL"
	case p.accept("NO", "ACTION"):
		return "NO ACTION"
	}
	p.refuseAbsent()
	return p.expectAny("RESTRICT", "CASCADE")
}

// index reads from an index's name, if it has one, to its last option.
func (p *parser) index(index Index) Index {
	index.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	if !p.is(0, "(", "USING") {
		index.Name = p.name()
	}
	p.indexMethod()
	return p.indexBody(index)
}

func (p *parser) indexMethod() bool {
	return p.acceptAny("USING", "TYPE") != "" && p.expectAny("BTREE", "HASH") != ""
}

func (p *parser) indexBody(index Index) Index {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if p.is(0, "(") {
			p.fail(unsupported("an index on an expression; index a generated column"))
		}
		part := IndexPart{Column: p.name()}
		part.Prefix, _ = p.lengths(1)
		part.Descending = p.acceptAny("ASC", "DESC") == "DESC"
		index.Parts = append(index.Parts, part)
	}
	p.expect(")")
	for {
		switch {
		case index.Kind == "" && p.accept("GLOBAL", "ASYNC"):
			index.Kind = catalog.GlobalAsync
		case index.Kind == "" && p.accept("GLOBAL", "SYNC"):
			index.Kind = catalog.GlobalSync
		case p.accept("COMMENT"):
			index.Comment = p.value(stringToken)
		case p.acceptAny("KEY_BLOCK_SIZE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE") != "":
			p.anyValue()
		case !p.accept("VISIBLE") && !p.indexMethod():
			return index
		}
	}
}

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
