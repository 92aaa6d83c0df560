package ddl

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// MySQL's limits on types.
const (
	maxDecimalDigits = 65
	maxDecimalScale  = 30
	maxFixedLength   = 255
	maxBits          = 64
	maxSetMembers    = 64
	maxEnumMembers   = 1<<16 - 1
	floatBits        = 24
	doubleBits       = 53
)

// collationOf resolves CHARACTER SET and COLLATE. With neither, the result is inherited.
func collationOf(text grammar.Text, inherited sql.CollationID) (sql.CollationID, error) {
	collation := inherited
	charset, err := sql.ParseCharacterSet(text.Charset)
	if err != nil {
		return 0, sqlerr.New(sqlerr.UnknownCharacterSet, "Unknown character set: '%s'", text.Charset)
	}
	switch {
	case text.Collation != "":
		if collation, err = sql.ParseCollation("", text.Collation, false); err != nil {
			return 0, err
		}
		if text.Charset != "" && collation.CharacterSet() != charset {
			return 0, sqlerr.New(sqlerr.CollationMismatch, "COLLATION '%s' is not valid for CHARACTER SET '%s'", collation.Name(), charset.Name())
		}
	case charset == catalog.DefaultCollation.CharacterSet():
		collation = catalog.DefaultCollation
	case text.Charset != "":
		collation = charset.DefaultCollation()
	}
	if collation.CharacterSet().Encoder() == nil || collation.Sorter() == nil {
		return 0, sqlerr.Unsupported("the collation " + collation.Name())
	}
	return collation, nil
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

func tooPrecise(digits int64, column string, most int) error {
	return sqlerr.New(sqlerr.TooBigPrecision, "Too-big precision %d specified for '%s'. Maximum is %d.", digits, column, most)
}

// typeOf resolves the type of a column in a table of the given collation.
func typeOf(column string, given grammar.Type, inherited sql.CollationID) (catalog.Type, error) {
	t := catalog.Type{Kind: given.Kind, Unsigned: given.Unsigned}
	length := valueOr(given.Length, 0)
	tooWide := func(most int) error {
		return sqlerr.New(sqlerr.DisplayWidthTooBig, "Display width out of range for column '%s' (max = %d)", column, most)
	}
	switch kind := t.Kind; {
	case kind.IsText(), kind.IsBinary(), given.Members != nil:
		return stringType(column, given, inherited)
	case kind.IsInteger() && length > maxFixedLength:
		return t, tooWide(maxFixedLength)
	case kind == catalog.KindTinyInt && length == 1 && !t.Unsigned:
		t.Length = 1
	case kind == catalog.KindDecimal:
		return decimalType(column, length, valueOr(given.Scale, 0))
	case kind == catalog.KindFloat && length > doubleBits, kind == catalog.KindDouble && given.Length != nil:
		return t, badSpecifier(column)
	case kind == catalog.KindFloat && length > floatBits:
		t.Kind = catalog.KindDouble
	case kind == catalog.KindBit:
		if t.Length = valueOr(given.Length, 1); t.Length > maxBits {
			return t, tooWide(maxBits)
		} else if t.Length == 0 {
			return t, sqlerr.New(sqlerr.InvalidSize, "Invalid size for column '%s'.", column)
		}
	case kind == catalog.KindTime, kind == catalog.KindDatetime, kind == catalog.KindTimestamp:
		if t.Scale = int(length); length > catalog.MaxTimeScale {
			return t, tooPrecise(length, column, catalog.MaxTimeScale)
		}
	case kind == catalog.KindYear && valueOr(given.Length, 4) != 4:
		return t, sqlerr.New(sqlerr.InvalidYearLength, "Invalid display width. Use YEAR instead.")
	}
	return t, nil
}

func badSpecifier(column string) error {
	return sqlerr.New(sqlerr.BadColumnSpecifier, "Incorrect column specifier for column '%s'", column)
}

func decimalType(column string, precision, scale int64) (catalog.Type, error) {
	t := catalog.Type{Kind: catalog.KindDecimal, Precision: int(precision), Scale: int(scale)}
	switch {
	case scale > maxDecimalScale:
		return t, sqlerr.New(sqlerr.TooBigScale, "Too big scale %d specified for column '%s'. Maximum is %d.", scale, column, maxDecimalScale)
	case precision > maxDecimalDigits:
		return t, tooPrecise(precision, column, maxDecimalDigits)
	case precision < scale:
		return t, sqlerr.New(sqlerr.ScaleAbovePrecision, "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '%s').", column)
	case precision == 0:
		t.Precision = 10
	}
	return t, nil
}

func stringType(column string, given grammar.Type, inherited sql.CollationID) (catalog.Type, error) {
	if given.Kind.IsBinary() {
		inherited, given.Charset = sql.Collation_binary, "binary"
	}
	collation, err := collationOf(given.Text, inherited)
	if err != nil {
		return catalog.Type{}, err
	}
	if given.Binary && given.Collation == "" {
		collation = collation.CharacterSet().BinaryCollation()
	}
	t := catalog.Type{Kind: given.Kind, Length: valueOr(given.Length, 1), Collation: collation}
	switch {
	case given.Members != nil:
		return memberType(column, t, given.Members)
	case given.Bytes != 0 && valueOr(given.Length, 0) == 0:
		t.Length = given.Bytes
	case given.Bytes != 0:
		t.Length = sizeHolding(t.Length * bytesPerCharacter(&t))
	}
	t = asBytesIfBinary(t)
	most := int64(maxFixedLength)
	if t.Kind == catalog.KindVarChar || t.Kind == catalog.KindVarBinary {
		most = grammar.PlainBytes / bytesPerCharacter(&t)
	}
	if !isLarge(&t) && t.Length > most {
		return t, sqlerr.New(sqlerr.ColumnTooLong, "Column length too big for column '%s' (max = %d); use BLOB or TEXT instead", column, most)
	}
	return t, nil
}

// asBytesIfBinary turns text of the character set binary into the binary string that it means.
func asBytesIfBinary(t catalog.Type) catalog.Type {
	if t.Collation != sql.Collation_binary || t.Members != nil {
		return t
	}
	if t.Collation = 0; t.Kind.IsText() {
		t.Kind += catalog.KindBinary - catalog.KindChar
	}
	return t
}

// sizeHolding returns the size of the smallest TEXT or BLOB that holds so many bytes.
func sizeHolding(bytes int64) int64 {
	for _, size := range []int64{grammar.TinyBytes, grammar.PlainBytes, grammar.MediumBytes} {
		if bytes <= size {
			return size
		}
	}
	return grammar.LongBytes
}

func bytesPerCharacter(t *catalog.Type) int64 {
	if !t.Kind.IsText() {
		return 1
	}
	return t.Collation.CharacterSet().MaxLength()
}

func isLarge(t *catalog.Type) bool { return t.Kind == catalog.KindText || t.Kind == catalog.KindBlob }

func isDate(t *catalog.Type) bool {
	return t.Kind == catalog.KindDate || t.Kind == catalog.KindDatetime || t.Kind == catalog.KindTimestamp
}

func isString(t *catalog.Type) bool { return t.Kind.IsText() || t.Kind.IsBinary() }

func memberType(column string, t catalog.Type, members []string) (catalog.Type, error) {
	t.Length, t.Members = 0, slices.Clone(members)
	kind := strings.ToUpper(t.Kind.String())
	if len(members) > maxEnumMembers || t.Kind == catalog.KindSet && len(members) > maxSetMembers {
		return t, sqlerr.New(sqlerr.TooManyMembers, "Too many strings for column %s and %s", column, kind)
	}
	seen := map[string]bool{}
	for i, member := range members {
		if t.Collation != sql.Collation_binary {
			member = strings.TrimRight(member, " ")
		}
		if t.Kind == catalog.KindSet && strings.Contains(member, ",") || !utf8.ValidString(member) {
			return t, sqlerr.New(sqlerr.IllegalValue, "Illegal %s '%s' value found during parsing", t.Kind, strings.ToValidUTF8(member, "?"))
		}
		key := string(catalog.CollationOf(t.Collation).AppendKey(nil, []byte(member)))
		if seen[key] {
			return t, sqlerr.New(sqlerr.DuplicateMember, "Column '%s' has duplicated value '%s' in %s", column, member, kind)
		}
		seen[key], t.Members[i] = true, member
	}
	return t, nil
}

// converted returns a type as CONVERT TO leaves it: in another collation, with room for as many characters.
func converted(column string, t catalog.Type, to sql.CollationID) (catalog.Type, error) {
	given := grammar.Type{Kind: t.Kind, Length: &t.Length, Members: t.Members}
	if t.Kind == catalog.KindText {
		given.Bytes, given.Length = t.Length, new(t.Length/bytesPerCharacter(&t))
	}
	return stringType(column, given, to)
}
