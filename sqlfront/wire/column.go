package wire

import "encoding/binary"

// FieldType is the protocol's code for the type of a column or parameter.
type FieldType uint8

// The field types, as in MySQL's enum_field_types.
const (
	TypeOldDecimal FieldType = 0
	TypeTiny       FieldType = 1
	TypeShort      FieldType = 2
	TypeLong       FieldType = 3
	TypeFloat      FieldType = 4
	TypeDouble     FieldType = 5
	TypeNull       FieldType = 6
	TypeTimestamp  FieldType = 7
	TypeLongLong   FieldType = 8
	TypeInt24      FieldType = 9
	TypeDate       FieldType = 10
	TypeTime       FieldType = 11
	TypeDateTime   FieldType = 12
	TypeYear       FieldType = 13
	TypeVarChar    FieldType = 15
	TypeBit        FieldType = 16
	TypeVector     FieldType = 242
	TypeJSON       FieldType = 245
	TypeDecimal    FieldType = 246
	TypeEnum       FieldType = 247
	TypeSet        FieldType = 248
	TypeTinyBlob   FieldType = 249
	TypeMediumBlob FieldType = 250
	TypeLongBlob   FieldType = 251
	TypeBlob       FieldType = 252
	TypeVarString  FieldType = 253
	TypeString     FieldType = 254
	TypeGeometry   FieldType = 255
)

// ColumnFlags are the flags of a column definition.
type ColumnFlags uint16

// The column flags, as in MySQL's mysql_com.h.
const (
	FlagNotNull       ColumnFlags = 1 << 0
	FlagPrimaryKey    ColumnFlags = 1 << 1
	FlagUniqueKey     ColumnFlags = 1 << 2
	FlagMultipleKey   ColumnFlags = 1 << 3
	FlagBlob          ColumnFlags = 1 << 4
	FlagUnsigned      ColumnFlags = 1 << 5
	FlagZerofill      ColumnFlags = 1 << 6
	FlagBinary        ColumnFlags = 1 << 7
	FlagEnum          ColumnFlags = 1 << 8
	FlagAutoIncrement ColumnFlags = 1 << 9
	FlagTimestamp     ColumnFlags = 1 << 10
	FlagSet           ColumnFlags = 1 << 11
	FlagNoDefault     ColumnFlags = 1 << 12
	FlagOnUpdateNow   ColumnFlags = 1 << 13
	FlagPartOfKey     ColumnFlags = 1 << 14
	FlagNumber        ColumnFlags = 1 << 15
)

// BinaryCollation is the collation of every column that is not text.
const BinaryCollation = 63

// Column is the definition of a result column.
type Column struct {
	Database      string
	Table         string // as the statement calls it
	OriginalTable string
	Name          string // as the statement calls it
	OriginalName  string
	Collation     uint16
	Length        uint32 // the longest value, in bytes
	Type          FieldType
	Flags         ColumnFlags
	Decimals      uint8
}

// Columns is a list of column definitions, encoded once. It is immutable, so any number of
// results and connections may share it.
type Columns struct {
	packets []byte // whole packets, with their sequence numbers left to fill in
	count   int
}

// NewColumns encodes the definitions.
func NewColumns(columns []Column) *Columns {
	packets := make([]byte, 0, 64*len(columns))
	for i := range columns {
		start := len(packets)
		packets = columns[i].appendTo(append(packets, 0, 0, 0, 0))
		putHeader(packets[start:], len(packets)-start-headerSize, 0)
	}
	return &Columns{packets: packets, count: len(columns)}
}

// Len returns the number of columns, which is 0 for nil.
func (c *Columns) Len() int {
	if c == nil {
		return 0
	}
	return c.count
}

func (c *Column) appendTo(b []byte) []byte {
	b = AppendString(b, "def")
	for _, name := range [...]string{c.Database, c.Table, c.OriginalTable, c.Name, c.OriginalName} {
		b = AppendString(b, truncate(name, maxNameBytes))
	}
	const fixedFieldsSize = 12
	b = append(b, fixedFieldsSize)
	b = binary.LittleEndian.AppendUint16(b, c.Collation)
	b = binary.LittleEndian.AppendUint32(b, c.Length)
	b = append(b, byte(c.Type))
	b = binary.LittleEndian.AppendUint16(b, uint16(c.Flags))
	return append(b, c.Decimals, 0, 0)
}
