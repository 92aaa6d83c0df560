package describe

import (
	"unicode/utf8"

	"cellar/catalog"
)

// Measures are the sizes of a type in information_schema. Those that it lacks are nil.
type Measures struct {
	Characters, Bytes, Precision, Scale, TimeScale *int64
	Charset                                        string
}

var digits = map[catalog.Kind]int64{
	catalog.KindTinyInt: 3, catalog.KindSmallInt: 5, catalog.KindMediumInt: 7, catalog.KindInt: 10, catalog.KindBigInt: 19,
	catalog.KindFloat: 12, catalog.KindDouble: 22,
}

// Measure returns the sizes of a type.
func Measure(t *catalog.Type) (m Measures) {
	width := int64(1)
	if t.Collation != 0 {
		m.Charset, width = t.Collation.CharacterSet().Name(), t.Collation.CharacterSet().MaxLength()
	}
	switch kind := t.Kind; {
	case kind == catalog.KindBigInt && t.Unsigned:
		m.Precision, m.Scale = new(digits[kind]+1), new(int64)
	case kind.IsInteger():
		m.Precision, m.Scale = new(digits[kind]), new(int64)
	case kind == catalog.KindFloat, kind == catalog.KindDouble:
		m.Precision = new(digits[kind])
	case kind == catalog.KindDecimal:
		m.Precision, m.Scale = new(int64(t.Precision)), new(int64(t.Scale))
	case kind == catalog.KindBit:
		m.Precision = new(t.Length)
	case kind == catalog.KindTime, kind == catalog.KindDatetime, kind == catalog.KindTimestamp:
		m.TimeScale = new(int64(t.Scale))
	case kind == catalog.KindText:
		m.Characters, m.Bytes = new(t.Length), new(t.Length)
	case kind.IsText(), kind.IsBinary():
		m.Characters, m.Bytes = new(t.Length), new(t.Length*width)
	case t.Members != nil:
		m.Characters, m.Bytes = new(longestValue(t)), new(longestValue(t)*width)
	}
	return m
}

func longestValue(t *catalog.Type) int64 {
	longest, joined := 0, -1
	for _, member := range t.Members {
		length := utf8.RuneCountInString(member)
		longest, joined = max(longest, length), joined+len(",")+length
	}
	if t.Kind == catalog.KindSet {
		return int64(joined)
	}
	return int64(longest)
}
