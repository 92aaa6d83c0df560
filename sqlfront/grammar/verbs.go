package grammar

import "strings"

// schemaStatement reads the whole of a statement on the schema. It returns nil for any other.
func (p *parser) schemaStatement() Schema {
	if p.is(0, "CREATE", "DROP", "REPAIR") {
		p.refuseAbsent()
	}
	switch {
	case p.is(0, "CREATE", "ALTER") && p.is(1, "DATABASE", "SCHEMA"):
		return p.database()
	case p.accept("CREATE", "TABLE"):
		return p.createTable()
	case p.accept("ALTER", "TABLE"):
		return p.alterTable()
	case p.is(0, "CREATE") && p.is(1, "INDEX", "UNIQUE", "FULLTEXT", "SPATIAL"):
		return p.createIndex()
	case p.is(0, "CREATE", "ALTER"):
		return p.storedObject()
	case p.accept("DROP", "INDEX"):
		return p.dropIndex()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("RENAME", "TABLE"), p.accept("RENAME", "TABLES"):
		return p.rename()
	case p.accept("TRUNCATE"):
		p.accept("TABLE")
		return &Truncate{Table: p.objectName()}
	case p.is(0, "OPTIMIZE", "CHECK", "ANALYZE"):
		return p.maintenance()
	case p.accept("SHOW"):
		return p.show()
	case p.acceptAny("DESCRIBE", "DESC", "EXPLAIN") != "":
		return p.describe()
	}
	return nil
}

// absentClauses open the statements and clauses that Cellar knows of and does not have.
var absentClauses = [][]string{
	{"SPLIT", "AT"}, {"MERGE", "AT"}, {"SHARDS"}, {"LOCAL"}, {"INCLUDE"}, {"PARTITIONS"}, {"REPLICAS"}, {"STORAGE", "MEMORY"},
	{"CREATE", "SNAPSHOT"}, {"DROP", "SNAPSHOT"}, {"FROM", "SNAPSHOT"}, {"REPAIR", "TABLE"},
	{"CREATE", "TEMPORARY", "TABLE"}, {"FUNCTION"}, {"AGGREGATE", "FUNCTION"}, {"EVENT"}, {"ON", "ROW", "OF"}, {"LANGUAGE", "LUA"},
	{"FULLTEXT"}, {"SPATIAL"}, {"INVISIBLE"}, {"ZEROFILL"}, {"SRID"}, {"WITH", "PARSER"},
	{"DISCARD"}, {"IMPORT"}, {"UNION"}, {"CONNECTION"}, {"ORDER", "BY"}, {"READ", "ONLY"},
	{"UPDATE", "HISTOGRAM"}, {"DROP", "HISTOGRAM"}, {"SET", "DEFAULT"}, {"IGNORE"}, {"REPLACE"},
}

// refuseAbsent fails if one of absentClauses is next.
func (p *parser) refuseAbsent() {
	for _, clause := range absentClauses {
		if p.accept(clause...) {
			p.fail(unsupported(strings.Join(clause, " ")))
		}
	}
}

// unexpected fails at a place where a clause could stand, and none that Cellar has does.
func (p *parser) unexpected() {
	p.refuseAbsent()
	p.failHere()
}

func (p *parser) database() *Database {
	d := &Database{Alter: p.is(0, "ALTER")}
	p.at += 2
	d.IfNotExists = !d.Alter && p.accept("IF", "NOT", "EXISTS")
	// ALTER may leave out the name, and a name may be the first word of an option.
	unnamed := p.is(0, "DEFAULT", "CHARACTER", "CHARSET", "COLLATE", "READ") || !p.isName(1) || p.is(1, "ROWS", "NONE", "MEMORY")
	if !d.Alter || !unnamed {
		d.Name = p.name()
	}
	if d.Alter && p.done() {
		p.failHere()
	}
	for !p.done() {
		switch {
		case p.accept("EXPIRE", "ROWS"):
			p.expiry(&d.Expiry, false)
		case !p.textOption(&d.Text) && !p.encryption() && !p.retentionOption(&d.Retention):
			p.unexpected()
		}
	}
	return d
}

func (p *parser) drop() Schema {
	d := &Drop{Temporary: p.accept("TEMPORARY")}
	switch word := p.acceptAny("TABLE", "TABLES", "DATABASE", "SCHEMA", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"); word {
	case "":
		return nil
	case "TABLES":
		d.Object = TableObject
	case "SCHEMA":
		d.Object = DatabaseObject
	default:
		d.Object = Object(word)
	}
	d.IfExists = p.accept("IF", "EXISTS")
	switch d.Object {
	case DatabaseObject:
		d.Names = []Name{{Name: p.name()}}
	case TableObject, ViewObject:
		d.Names = p.objectNames()
		p.acceptAny("RESTRICT", "CASCADE") // MySQL gives these no meaning.
	default:
		d.Names = []Name{p.objectName()}
	}
	return d
}

func (p *parser) rename() *Rename {
	r := &Rename{}
	for more := true; more; more = p.accept(",") {
		r.From = append(r.From, p.objectName())
		p.expect("TO")
		r.To = append(r.To, p.objectName())
	}
	return r
}

// maintenance passes over MySQL's options, which only say how thorough to be.
func (p *parser) maintenance() *Maintenance {
	m := &Maintenance{Verb: strings.ToLower(p.name())}
	p.acceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	p.expectAny("TABLE", "TABLES")
	m.Tables = p.objectNames()
	for more := m.Verb == "check"; more; {
		more = p.accept("FOR", "UPGRADE") || p.acceptAny("QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED") != ""
	}
	return m
}

func (p *parser) show() Schema {
	if p.accept("CREATE") {
		return p.showCreate()
	}
	s := &Show{}
	full := p.accept("FULL")
	switch {
	case p.acceptAny("COLUMNS", "FIELDS") != "":
		if full {
			s.Listing = FullColumnListing
		}
	case p.acceptAny("INDEX", "INDEXES", "KEYS") != "":
		s.Listing = IndexListing
	case p.accept("TABLE", "STATUS"):
		s.Listing = TableStatusListing
	case p.accept("TRIGGERS"):
		s.Listing = TriggerListing
	case p.accept("PROCEDURE", "STATUS"):
		s.Listing = ProcedureListing
	case p.accept("EVENTS"):
		s.Listing = EventListing
	case p.accept("FUNCTION", "STATUS"):
		s.Listing = FunctionListing
	default:
		return nil
	}
	if s.Listing <= IndexListing {
		p.expectAny("FROM", "IN")
		s.Of = p.objectName()
	}
	if p.acceptAny("FROM", "IN") != "" {
		s.Of.Database = p.name()
	}
	if strings.Contains(p.text[p.token(0).start:], "?") && p.hasParams() {
		return nil // Only the library binds parameters.
	}
	if p.accept("LIKE") {
		s.Like = new(p.value(stringToken))
	} else if p.accept("WHERE") {
		start := p.at
		p.at = len(p.tokens)
		s.Where = p.expressionFrom(start)
	}
	return s
}

func (p *parser) hasParams() bool {
	for offset := range len(p.tokens) - p.at {
		if p.is(offset, "?") {
			return true
		}
	}
	return false
}

func (p *parser) showCreate() Schema {
	switch word := p.acceptAny("DATABASE", "SCHEMA", "TABLE", "VIEW", "TRIGGER", "PROCEDURE"); word {
	case "":
		return nil
	case "DATABASE", "SCHEMA":
		return &ShowCreate{Object: DatabaseObject, IfNotExists: p.accept("IF", "NOT", "EXISTS"), Name: Name{Name: p.name()}}
	default:
		return &ShowCreate{Object: Object(word), Name: p.objectName()}
	}
}

// describe reads DESCRIBE of a table. That of a statement is longer, or starts with a reserved word.
func (p *parser) describe() Schema {
	if !p.isName(0) || p.is(0, "SELECT", "TABLE", "INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "VALUES", "ANALYZE") {
		return nil
	}
	s := &Show{Of: p.objectName()}
	if p.token(0).kind == stringToken {
		s.Like = new(p.value(stringToken))
	} else if p.isName(0) {
		s.Like = new(p.name())
	}
	if !p.done() {
		return nil
	}
	return s
}
