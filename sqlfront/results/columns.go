// Package results encodes the definitions and rows of a result as MySQL does, straight into the
// wire's buffer, in the text or the binary protocol. Text goes out as UTF-8.
package results

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/wire"
)

// unfixedDecimals is what MySQL sends for a type with no set number of digits after the point.
const unfixedDecimals = 31

// bytesPerCharacter is that of utf8mb4.
const bytesPerCharacter = 4

// Define describes the columns of a plan's result.
func Define(_ *sql.Context, schema sql.Schema) []wire.Column {
	columns := make([]wire.Column, len(schema))
	for i, c := range schema {
		t := storedType(scalar.Plain(c.Type))
		column := defineType(&t, c.Nullable)
		if scalar.ClassOf(c.Type) == scalar.Null {
			column = wire.Column{Type: wire.TypeNull, Collation: wire.BinaryCollation, Flags: wire.FlagBinary}
		}
		if column.Name = c.Name; c.Source != "" {
			column.Database, column.Table, column.OriginalTable, column.OriginalName = c.DatabaseSource, c.Source, c.Source, c.Name
		} else if column.Type == wire.TypeBlob && t.Kind == catalog.KindText {
			// Drivers hand over computed text, literals above all, as they do a VARCHAR.
			column.Type, column.Flags, column.Decimals = wire.TypeVarString, column.Flags&^wire.FlagBlob, unfixedDecimals
			column.Length = min(column.Length, math.MaxUint16-3)
		}
		if c.PrimaryKey {
			column.Flags |= wire.FlagPrimaryKey | wire.FlagPartOfKey
		}
		if c.AutoIncrement {
			column.Flags |= wire.FlagAutoIncrement
		}
		columns[i] = column
	}
	return columns
}

// storedType returns the type of a column that could hold values of t. Odd ones go out as strings.
func storedType(t sql.Type) catalog.Type {
	switch stored, err := catalog.TypeOf(t); {
	case err != nil:
		return catalog.Type{Kind: catalog.KindBlob, Length: math.MaxUint32}
	case stored.Kind == catalog.KindDecimal && !scalar.IsFixed(t.(sql.DecimalType)):
		return catalog.Type{Kind: catalog.KindDecimal, Precision: scalar.MaxPrecision, Scale: scalar.MaxScale}
	default:
		return stored
	}
}

// DefineColumn describes the column at a position of t, as a statement that calls the table alias and
// the column name returns it.
func DefineColumn(database, alias string, t *catalog.Table, position int, name string) wire.Column {
	c := &t.Columns[position]
	column := defineType(&c.Type, c.Nullable)
	column.Database, column.Table, column.OriginalTable, column.Name, column.OriginalName = database, alias, t.Name, name, c.Name
	isColumn := func(part catalog.KeyPart) bool { return part.Column == c.ID }
	if slices.ContainsFunc(t.Key, isColumn) {
		column.Flags |= wire.FlagPrimaryKey | wire.FlagPartOfKey
	}
	for _, index := range t.Indexes {
		switch at := slices.IndexFunc(index.Parts, isColumn); {
		case at == 0 && index.Unique && len(index.Parts) == 1:
			column.Flags |= wire.FlagUniqueKey | wire.FlagPartOfKey
		case at == 0:
			column.Flags |= wire.FlagMultipleKey | wire.FlagPartOfKey
		case at > 0:
			column.Flags |= wire.FlagPartOfKey
		}
	}
	switch {
	case c.AutoIncrement:
		column.Flags |= wire.FlagAutoIncrement
	case !c.Nullable && c.Default == "" && c.Generated == "":
		column.Flags |= wire.FlagNoDefault
	}
	return column
}

// shape is what the definitions of all columns of one kind share.
type shape struct {
	field wire.FieldType
	// length is that of the longest text, where the type's parameters do not decide it.
	length uint32
	flags  wire.ColumnFlags
}

var shapes = [...]shape{
	catalog.KindTinyInt:   {wire.TypeTiny, 4, 0},
	catalog.KindSmallInt:  {wire.TypeShort, 6, 0},
	catalog.KindMediumInt: {wire.TypeInt24, 9, 0},
	catalog.KindInt:       {wire.TypeLong, 11, 0},
	catalog.KindBigInt:    {wire.TypeLongLong, 20, 0},
	catalog.KindDecimal:   {wire.TypeDecimal, 1, 0},
	catalog.KindFloat:     {wire.TypeFloat, 12, 0},
	catalog.KindDouble:    {wire.TypeDouble, 22, 0},
	catalog.KindBit:       {wire.TypeBit, 0, wire.FlagUnsigned},
	catalog.KindChar:      {wire.TypeString, 0, 0},
	catalog.KindVarChar:   {wire.TypeVarString, 0, 0},
	catalog.KindText:      {wire.TypeBlob, 0, wire.FlagBlob},
	catalog.KindBinary:    {wire.TypeString, 0, wire.FlagBinary},
	catalog.KindVarBinary: {wire.TypeVarString, 0, wire.FlagBinary},
	catalog.KindBlob:      {wire.TypeBlob, 0, wire.FlagBlob | wire.FlagBinary},
	catalog.KindEnum:      {wire.TypeString, 0, wire.FlagEnum},
	catalog.KindSet:       {wire.TypeString, 0, wire.FlagSet},
	catalog.KindDate:      {wire.TypeDate, 10, wire.FlagBinary},
	catalog.KindTime:      {wire.TypeTime, 10, wire.FlagBinary},
	catalog.KindDatetime:  {wire.TypeDateTime, 19, wire.FlagBinary},
	catalog.KindTimestamp: {wire.TypeTimestamp, 19, wire.FlagBinary},
	catalog.KindYear:      {wire.TypeYear, 4, wire.FlagUnsigned | wire.FlagZerofill},
	catalog.KindJSON:      {wire.TypeJSON, math.MaxUint32, wire.FlagBlob | wire.FlagBinary},
}

func defineType(t *catalog.Type, nullable bool) wire.Column {
	s := shapes[t.Kind]
	c := wire.Column{Type: s.field, Length: s.length + uint32(t.Precision), Flags: s.flags, Decimals: uint8(t.Scale), Collation: wire.BinaryCollation}
	if !nullable {
		c.Flags |= wire.FlagNotNull
	}
	if t.Unsigned {
		if c.Flags |= wire.FlagUnsigned; t.Kind != catalog.KindBigInt {
			c.Length--
		}
	}
	length := t.Length
	switch {
	case t.Scale > 0 && t.Kind == catalog.KindDecimal:
		c.Length++
	case t.Scale > 0:
		c.Length += uint32(1 + t.Scale)
	case t.Kind == catalog.KindFloat || t.Kind == catalog.KindDouble:
		c.Decimals = unfixedDecimals
	case t.Members != nil:
		length = scalar.TextLength(t.SQL())
	}
	if t.Collation != sql.Collation_Unspecified {
		c.Collation, length = uint16(catalog.DefaultCollation), length*bytesPerCharacter
	}
	if length > 0 {
		c.Length = uint32(min(length, math.MaxUint32))
	}
	return c
}
