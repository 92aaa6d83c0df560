package wire

import "math"

// ParamKind tells which field of a Param holds its value.
type ParamKind uint8

// The kinds of parameter.
const (
	ParamNull     ParamKind = iota
	ParamInt                // Int
	ParamUint               // Uint; only for values above math.MaxInt64
	ParamFloat              // Float, widened exactly if Type is TypeFloat
	ParamDecimal            // Bytes, as the client wrote the number
	ParamString             // Bytes, in the client's character set
	ParamBinary             // Bytes, sent as a BLOB or BIT
	ParamDate               // Bytes, as "2006-01-02"
	ParamDateTime           // Bytes, as "2006-01-02 15:04:05", with six more digits if there is a fraction
	ParamTime               // Bytes, as "-838:59:59", likewise
)

// Param is the value of a placeholder. Nothing checks that its text is a valid number or time.
type Param struct {
	Kind  ParamKind
	Type  FieldType // as the client declared it
	Int   int64
	Uint  uint64
	Float float64
	Bytes []byte // borrowed until Execute returns; not nil for the kinds that use it
}

// unsignedParam is set in the second byte of a parameter's type.
const unsignedParam = 0x80

// decode reads a value of the parameter's type. Dates and times are spelled out at the end of
// scratch, which is returned.
func (p *Param) decode(d *decoder, unsigned bool, scratch []byte) []byte {
	switch p.Type {
	case TypeNull:
	case TypeTiny:
		p.setInteger(d, 1, unsigned)
	case TypeShort, TypeYear:
		p.setInteger(d, 2, unsigned)
	case TypeLong, TypeInt24:
		p.setInteger(d, 4, unsigned)
	case TypeLongLong:
		p.setInteger(d, 8, unsigned)
	case TypeFloat:
		p.Kind, p.Float = ParamFloat, float64(math.Float32frombits(uint32(d.uint(4))))
	case TypeDouble:
		p.Kind, p.Float = ParamFloat, math.Float64frombits(d.uint(8))
	case TypeDate, TypeDateTime, TypeTimestamp, TypeTime:
		return p.setTemporal(d, scratch)
	default:
		p.setBytes(d.string())
	}
	return scratch
}

func (p *Param) setInteger(d *decoder, size int, unsigned bool) {
	n := d.uint(size)
	switch unused := 64 - 8*size; {
	case !unsigned:
		p.Kind, p.Int = ParamInt, int64(n<<unused)>>unused
	case n <= math.MaxInt64:
		p.Kind, p.Int = ParamInt, int64(n)
	default:
		p.Kind, p.Uint = ParamUint, n
	}
}

func (p *Param) setBytes(value []byte) {
	p.Bytes = value
	switch p.Type {
	case TypeDecimal, TypeOldDecimal:
		p.Kind = ParamDecimal
	case TypeTinyBlob, TypeMediumBlob, TypeLongBlob, TypeBlob, TypeBit, TypeGeometry, TypeVector:
		p.Kind = ParamBinary
	default:
		p.Kind = ParamString
	}
}

func (p *Param) setTemporal(d *decoder, b []byte) []byte {
	// The client leaves out trailing fields that are zero, which is how the decoder reads them.
	fields := decoder{rest: d.string()}
	start := len(b)
	if p.Type == TypeTime {
		p.Kind = ParamTime
		if fields.uint(1) != 0 {
			b = append(b, '-')
		}
		b = appendClock(b, 24*fields.uint(4), &fields)
	} else {
		p.Kind = ParamDate
		b = append(appendDigits(b, fields.uint(2), 4), '-')
		b = append(appendDigits(b, fields.uint(1), 2), '-')
		b = appendDigits(b, fields.uint(1), 2)
		if p.Type != TypeDate {
			p.Kind = ParamDateTime
			b = appendClock(append(b, ' '), 0, &fields)
		}
	}
	p.Bytes = b[start:len(b):len(b)]
	return b
}

func appendClock(b []byte, extraHours uint64, fields *decoder) []byte {
	b = append(appendDigits(b, extraHours+fields.uint(1), 2), ':')
	b = append(appendDigits(b, fields.uint(1), 2), ':')
	b = appendDigits(b, fields.uint(1), 2)
	if micros := fields.uint(4); micros != 0 {
		b = appendDigits(append(b, '.'), micros, 6)
	}
	return b
}

// appendDigits appends n in decimal, padded with zeros to width.
func appendDigits(b []byte, n uint64, width int) []byte {
	if n >= 10 || width > 1 {
		b = appendDigits(b, n/10, width-1)
	}
	return append(b, '0'+byte(n%10))
}
