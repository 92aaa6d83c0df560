package grammar

import (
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
