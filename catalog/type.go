package catalog

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
)

// Kind is a type without its parameters. Descriptors hold its name, not its number.
type Kind uint8

// The kinds of column. The integers stand in order of width.
const (
	KindTinyInt Kind = iota + 1
	KindSmallInt
	KindMediumInt
	KindInt
	KindBigInt
	KindDecimal
	KindFloat
	KindDouble
	KindBit
	KindChar
	KindVarChar
	KindText
	KindBinary
	KindVarBinary
	KindBlob
	KindEnum
	KindSet
	KindDate
	KindTime
	KindDatetime
	KindTimestamp
	KindYear
	KindJSON
)

type kindInfo struct {
	name           string
	base, unsigned query.Type
}

var kinds = [...]kindInfo{
	KindTinyInt:   {"tinyint", sqltypes.Int8, sqltypes.Uint8},
	KindSmallInt:  {"smallint", sqltypes.Int16, sqltypes.Uint16},
	KindMediumInt: {"mediumint", sqltypes.Int24, sqltypes.Uint24},
	KindInt:       {"int", sqltypes.Int32, sqltypes.Uint32},
	KindBigInt:    {"bigint", sqltypes.Int64, sqltypes.Uint64},
	KindDecimal:   {name: "decimal", base: sqltypes.Decimal},
	KindFloat:     {name: "float", base: sqltypes.Float32},
	KindDouble:    {name: "double", base: sqltypes.Float64},
	KindBit:       {name: "bit", base: sqltypes.Bit},
	KindChar:      {name: "char", base: sqltypes.Char},
	KindVarChar:   {name: "varchar", base: sqltypes.VarChar},
	KindText:      {name: "text", base: sqltypes.Text},
	KindBinary:    {name: "binary", base: sqltypes.Binary},
	KindVarBinary: {name: "varbinary", base: sqltypes.VarBinary},
	KindBlob:      {name: "blob", base: sqltypes.Blob},
	KindEnum:      {name: "enum", base: sqltypes.Enum},
	KindSet:       {name: "set", base: sqltypes.Set},
	KindDate:      {name: "date", base: sqltypes.Date},
	KindTime:      {name: "time", base: sqltypes.Time},
	KindDatetime:  {name: "datetime", base: sqltypes.Datetime},
	KindTimestamp: {name: "timestamp", base: sqltypes.Timestamp},
	KindYear:      {name: "year", base: sqltypes.Year},
	KindJSON:      {name: "json", base: sqltypes.TypeJSON},
}

func (k Kind) String() string { return kinds[k].name }

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText finds a kind by its name.
func (k *Kind) UnmarshalText(name []byte) error {
	i := slices.IndexFunc(kinds[:], func(info kindInfo) bool { return info.name == string(name) })
	if i <= 0 {
		return fmt.Errorf("unknown column type %q", name)
	}
	*k = Kind(i)
	return nil
}

// IsInteger reports whether k is one of TINYINT to BIGINT.
func (k Kind) IsInteger() bool { return k >= KindTinyInt && k <= KindBigInt }

// IsText reports whether k is CHAR, VARCHAR or TEXT.
func (k Kind) IsText() bool { return k >= KindChar && k <= KindText }

// IsBinary reports whether k is BINARY, VARBINARY or BLOB.
func (k Kind) IsBinary() bool { return k >= KindBinary && k <= KindBlob }

// Type is a column's type. The JSON names are file format.
type Type struct {
	Kind     Kind `json:"kind"`
	Unsigned bool `json:"unsigned,omitempty"`
	// Length counts the characters of CHAR and VARCHAR, the bytes of other strings, and the bits
	// of BIT. It is 1 for TINYINT(1), which clients take for BOOL.
	Length int64 `json:"length,omitempty"`
	// Precision counts all the digits of a DECIMAL.
	Precision int `json:"precision,omitempty"`
	// Scale counts the digits after the point, of a DECIMAL or of a time's seconds.
	Scale int `json:"scale,omitempty"`
	// Collation is MySQL's number for the collation of text, ENUM or SET.
	Collation sql.CollationID `json:"collation,omitempty"`
	Members   []string        `json:"members,omitempty"`
}

// HiddenKeyType is the type of the key of a table declared without one.
var HiddenKeyType = Type{Kind: KindBigInt, Unsigned: true}

// Collated is a SQL type that has a collation.
type Collated interface{ Collation() sql.CollationID }

// TypeOf returns the stored form of a SQL type, or error 1235 if it has none.
func TypeOf(from sql.Type) (Type, error) {
	base := from.Type()
	i := slices.IndexFunc(kinds[:], func(info kindInfo) bool { return info.base == base || info.unsigned == base })
	_, vector := from.(types.VectorType)
	if i <= 0 || vector {
		return Type{}, mysql.NewSQLError(mysql.ERNotSupportedYet, mysql.SSClientError,
			"This version of Cellar doesn't yet support 'columns of type %s'", from)
	}
	t := Type{Kind: Kind(i), Unsigned: base == kinds[i].unsigned}
	switch from := from.(type) {
	case sql.StringType:
		t.Length = from.MaxCharacterLength()
		if t.Kind == KindText {
			t.Length = from.MaxByteLength()
		}
	case sql.DecimalType:
		t.Precision, t.Scale = int(from.Precision()), int(from.Scale())
	case sql.NumberType:
		t.Length = int64(from.DisplayWidth())
	case types.BitType:
		t.Length = int64(from.NumberOfBits())
	case sql.EnumType:
		t.Members = from.Values()
	case sql.SetType:
		t.Members = from.Values()
	case sql.DatetimeType:
		t.Scale = from.Precision()
	case TimeType:
		t.Scale = from.Scale
	case types.TimeType:
		t.Scale = MaxTimeScale
	}
	if collated, ok := from.(Collated); ok && !t.Kind.IsBinary() {
		if t.Collation = collated.Collation(); t.Collation == sql.Collation_Unspecified {
			t.Collation = DefaultCollation
		}
	}
	return t, nil
}

// SQL returns the type as go-mysql-server knows it. It builds a new one each time.
func (t *Type) SQL() sql.Type {
	base := kinds[t.Kind].base
	if t.Unsigned {
		base = kinds[t.Kind].unsigned
	}
	switch t.Kind {
	case KindDecimal:
		return types.MustCreateColumnDecimalType(uint8(t.Precision), uint8(t.Scale))
	case KindBit:
		return types.MustCreateBitType(uint8(t.Length))
	case KindChar, KindVarChar, KindText:
		return types.MustCreateString(base, t.Length, t.Collation)
	case KindBinary, KindVarBinary, KindBlob:
		return types.MustCreateBinary(base, t.Length)
	case KindEnum:
		return types.MustCreateEnumType(slices.Clone(t.Members), t.Collation)
	case KindSet:
		return types.MustCreateSetType(t.Members, t.Collation)
	case KindDate, KindDatetime, KindTimestamp:
		return types.MustCreateDatetimeType(base, t.Scale)
	case KindTime:
		return TimeType{Scale: t.Scale}
	case KindYear:
		return types.Year
	case KindJSON:
		return types.JSON
	default:
		return types.MustCreateNumberTypeWithDisplayWidth(base, int(t.Length))
	}
}

// Equal reports whether two types are the same in every parameter.
func (t *Type) Equal(u *Type) bool {
	return t.Kind == u.Kind && t.Unsigned == u.Unsigned && t.Length == u.Length && t.Precision == u.Precision &&
		t.Scale == u.Scale && t.Collation == u.Collation && slices.Equal(t.Members, u.Members)
}

// SameCells reports whether every cell of t is a cell of u with the same value and key, so that a
// column can change from t to u without its rows being rewritten.
func (t *Type) SameCells(u *Type) bool {
	if t.Kind.IsInteger() && u.Kind.IsInteger() {
		return t.Unsigned == u.Unsigned && t.Kind <= u.Kind
	}
	if t.Kind != u.Kind || t.Collation != u.Collation {
		return false
	}
	switch t.Kind {
	case KindDecimal:
		return t.Scale == u.Scale && t.Precision <= u.Precision
	case KindBinary: // padded to its length
		return t.Length == u.Length
	case KindEnum, KindSet:
		return len(t.Members) <= len(u.Members) && slices.Equal(t.Members, u.Members[:len(t.Members)])
	default:
		return t.Length <= u.Length && t.Scale <= u.Scale
	}
}

// form is the layout of a cell, which several kinds share.
type form uint8

const (
	signedForm form = iota
	unsignedForm
	floatForm
	textForm
	bytesForm
)

func (t *Type) form() form {
	switch t.Kind {
	case KindBit, KindEnum, KindSet:
		return unsignedForm
	case KindFloat, KindDouble:
		return floatForm
	case KindChar, KindVarChar, KindText:
		return textForm
	case KindBinary, KindVarBinary, KindBlob, KindJSON:
		return bytesForm
	default:
		if t.Unsigned {
			return unsignedForm
		}
		return signedForm
	}
}
