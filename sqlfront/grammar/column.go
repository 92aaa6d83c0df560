package grammar

import (
	"math"
	"strconv"
	"strings"

	"cellar/catalog"
)

// The sizes of the TEXT and BLOB types.
const (
	TinyBytes   = 1<<8 - 1
	PlainBytes  = 1<<16 - 1
	MediumBytes = 1<<24 - 1
	LongBytes   = 1<<32 - 1
)

const nationalCharset = "utf8mb3"

// typeNames holds the types by name. The zero Type stands for one that Cellar does not have.
var typeNames = func() map[string]Type {
	types := map[string]Type{}
	for names, t := range map[string]Type{
		"TINYINT,INT1":                 {Kind: catalog.KindTinyInt},
		"BOOL,BOOLEAN":                 {Kind: catalog.KindTinyInt, Length: new(int64(1))},
		"SMALLINT,INT2":                {Kind: catalog.KindSmallInt},
		"MEDIUMINT,INT3,MIDDLEINT":     {Kind: catalog.KindMediumInt},
		"INT,INTEGER,INT4":             {Kind: catalog.KindInt},
		"BIGINT,INT8":                  {Kind: catalog.KindBigInt},
		"SERIAL":                       {Kind: catalog.KindBigInt, Unsigned: true},
		"DECIMAL,DEC,NUMERIC,FIXED":    {Kind: catalog.KindDecimal},
		"FLOAT,FLOAT4":                 {Kind: catalog.KindFloat},
		"DOUBLE,REAL,FLOAT8":           {Kind: catalog.KindDouble},
		"DOUBLE PRECISION":             {Kind: catalog.KindDouble},
		"BIT":                          {Kind: catalog.KindBit},
		"CHAR,CHARACTER":               {Kind: catalog.KindChar},
		"VARCHAR,CHAR VARYING":         {Kind: catalog.KindVarChar},
		"CHARACTER VARYING":            {Kind: catalog.KindVarChar},
		"NCHAR":                        {Kind: catalog.KindChar, Text: Text{Charset: nationalCharset}},
		"NVARCHAR":                     {Kind: catalog.KindVarChar, Text: Text{Charset: nationalCharset}},
		"NCHAR VARCHAR,NCHAR VARYING":  {Kind: catalog.KindVarChar, Text: Text{Charset: nationalCharset}},
		"TINYTEXT":                     {Kind: catalog.KindText, Bytes: TinyBytes},
		"TEXT":                         {Kind: catalog.KindText, Bytes: PlainBytes},
		"MEDIUMTEXT,LONG,LONG VARCHAR": {Kind: catalog.KindText, Bytes: MediumBytes},
		"LONGTEXT":                     {Kind: catalog.KindText, Bytes: LongBytes},
		"BINARY":                       {Kind: catalog.KindBinary},
		"VARBINARY":                    {Kind: catalog.KindVarBinary},
		"TINYBLOB":                     {Kind: catalog.KindBlob, Bytes: TinyBytes},
		"BLOB":                         {Kind: catalog.KindBlob, Bytes: PlainBytes},
		"MEDIUMBLOB,LONG VARBINARY":    {Kind: catalog.KindBlob, Bytes: MediumBytes},
		"LONGBLOB":                     {Kind: catalog.KindBlob, Bytes: LongBytes},
		"ENUM":                         {Kind: catalog.KindEnum},
		"SET":                          {Kind: catalog.KindSet},
		"DATE":                         {Kind: catalog.KindDate},
		"TIME":                         {Kind: catalog.KindTime},
		"DATETIME":                     {Kind: catalog.KindDatetime},
		"TIMESTAMP":                    {Kind: catalog.KindTimestamp},
		"YEAR":                         {Kind: catalog.KindYear},
		"JSON":                         {Kind: catalog.KindJSON},
		"GEOMETRY,POINT,LINESTRING,POLYGON,MULTIPOINT,MULTILINESTRING,MULTIPOLYGON,GEOMETRYCOLLECTION,GEOMCOLLECTION,VECTOR": {},
	} {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = t
		}
	}
	return types
}()

func (p *parser) isType(offset int) bool {
	_, found := typeNames[strings.ToUpper(p.spelling(offset))]
	return found || p.is(offset, "NATIONAL")
}

func (p *parser) columnType() Type {
	national := p.accept("NATIONAL")
	name := strings.ToUpper(p.spelling(0))
	if _, found := typeNames[name+" "+strings.ToUpper(p.spelling(1))]; found {
		p.at++
		name += " " + strings.ToUpper(p.spelling(0))
	}
	t, found := typeNames[name]
	if !found || national && t.Kind != catalog.KindChar && t.Kind != catalog.KindVarChar {
		p.failHere()
		return t
	}
	if p.at++; national {
		t.Charset = nationalCharset
	}
	switch t.Kind {
	case 0:
		p.fail(unsupported("columns of type " + name))
	case catalog.KindEnum, catalog.KindSet:
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			t.Members = append(t.Members, p.value(stringToken))
		}
		p.expect(")")
	case catalog.KindDecimal, catalog.KindFloat, catalog.KindDouble:
		if t.Length, t.Scale = p.lengths(2); t.Scale != nil && t.Kind != catalog.KindDecimal {
			p.fail(unsupported(name + "(M,D)"))
		} else if p.accept("SIGNED"); p.is(0, "UNSIGNED") {
			p.fail(unsupported(name + " UNSIGNED"))
		}
	case catalog.KindVarChar, catalog.KindVarBinary:
		if t.Length, _ = p.lengths(1); t.Length == nil {
			p.failHere()
		}
	case catalog.KindDate, catalog.KindJSON:
	default:
		if t.Length == nil && (t.Bytes == 0 || t.Bytes == PlainBytes) {
			t.Length, _ = p.lengths(1)
		}
	}
	for t.Kind.IsInteger() && p.acceptAny("SIGNED", "UNSIGNED") != "" {
		t.Unsigned = t.Unsigned || p.is(-1, "UNSIGNED")
	}
	return t
}

// lengths reads up to most numbers in parentheses, if those are next.
func (p *parser) lengths(most int) (first, second *int64) {
	read := func() *int64 {
		n, _ := strconv.ParseInt(p.value(integerToken), 10, 64) // the greatest number, if it is too long
		return new(min(n, math.MaxUint32+1))
	}
	if !p.accept("(") {
		return nil, nil
	}
	if first = read(); most > 1 && p.accept(",") {
		second = read()
	}
	p.expect(")")
	return first, second
}

// column reads a column's definition, and adds its keys and constraints to d.
func (p *parser) column(d *Definitions) Column {
	c := Column{Name: p.name()}
	serial := p.is(0, "SERIAL")
	c.Type = p.columnType()
	primary, unique := false, false
	for more := true; more; {
		switch {
		case p.accept("SERIAL", "DEFAULT", "VALUE"):
			serial = true
		case p.accept("PRIMARY", "KEY"), p.accept("KEY"):
			primary = true
		case p.accept("UNIQUE"):
			p.accept("KEY")
			unique = true
		case p.is(0, "CONSTRAINT", "CHECK"):
			name, _ := p.constraintName()
			p.expect("CHECK")
			check := p.check(name)
			check.Column = c.Name
			d.Checks = append(d.Checks, check)
		case p.is(0, "REFERENCES"):
			p.references(d, ForeignKey{Columns: []string{c.Name}}, "")
		default:
			more = p.columnAttribute(&c) || p.textAttribute(&c.Type)
		}
	}
	if serial {
		c.NotNull, c.AutoIncrement, unique = true, true, true
	}
	if primary {
		d.Indexes = append(d.Indexes, Index{Name: PrimaryName, Primary: true, Unique: true, Parts: []IndexPart{{Column: c.Name}}})
	}
	if unique {
		d.Indexes = append(d.Indexes, Index{Unique: true, Parts: []IndexPart{{Column: c.Name}}})
	}
	return c
}

func (p *parser) columnAttribute(c *Column) bool {
	switch {
	case p.accept("NOT", "NULL"):
		c.Null, c.NotNull = false, true
	case p.accept("NULL"):
		c.Null, c.NotNull = true, false
	case p.accept("DEFAULT"):
		c.Default = p.defaultValue()
	case p.isNow(2) && p.accept("ON", "UPDATE"):
		c.OnUpdate = p.now()
	case p.accept("AUTO_INCREMENT"):
		c.AutoIncrement = true
	case p.accept("COMMENT"):
		c.Comment = p.value(stringToken)
	case p.accept("GENERATED", "ALWAYS", "AS"), p.accept("AS"):
		c.Generated = p.enclosedExpression()
		c.Stored = p.acceptAny("VIRTUAL", "STORED") == "STORED"
	case c.Family == "" && p.accept("FAMILY"):
		c.Family = p.name()
	case p.acceptAny("COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE") != "":
		p.anyValue()
	default:
		return p.accept("VISIBLE") || p.accept("NOT", "SECONDARY")
	}
	return true
}

func (p *parser) textAttribute(t *Type) bool {
	switch {
	case p.accept("COLLATE"):
		t.Collation = p.anyValue()
	case !t.Kind.IsText() && t.Members == nil:
		return false
	case p.accept("BINARY"):
		t.Binary = true
	case p.accept("ASCII"):
		t.Charset = "latin1"
	default:
		return p.textOption(&t.Text)
	}
	return true
}

func (p *parser) isNow(offset int) bool {
	return p.is(offset, "CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP")
}

// now reads CURRENT_TIMESTAMP or a synonym, and returns its digits.
func (p *parser) now() *int {
	p.at++
	if !p.accept("(", ")") {
		if digits, _ := p.lengths(1); digits != nil {
			return new(int(*digits))
		}
	}
	return new(0)
}

func (p *parser) defaultValue() Default {
	switch {
	case p.isNow(0):
		return Default{Now: p.now()}
	case p.is(0, "("):
		return Default{Expression: p.enclosedExpression()}
	}
	start := p.at
	p.acceptAny("+", "-")
	switch kind := p.token(0).kind; {
	case p.is(0, "NULL", "TRUE", "FALSE"), kind >= integerToken && kind <= radixToken:
		p.at++
	case kind == wordToken && p.token(1).kind == radixToken:
		p.at += 2
	case kind == stringToken, kind == wordToken && p.token(1).kind == stringToken:
		for p.at++; p.token(0).kind == stringToken; p.at++ {
		}
	default:
		p.failHere()
	}
	return Default{Literal: p.expressionFrom(start)}
}
