package scalar

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"cellar/catalog"
	"cellar/sqlfront/sqlerr"
)

// The claims that a value has to its collation, strongest first, numbered as by COERCIBILITY().
const (
	Explicit  byte = 0
	Implicit  byte = 2
	Constant  byte = 3
	Coercible byte = 4
	Numerical byte = 5
	Ignorable byte = 6
)

var claimNames = [...]string{"EXPLICIT", "NONE", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC", "IGNORABLE"}

// Operand is what decides how an expression compares.
type Operand struct {
	Type      sql.Type
	Collation sql.CollationID
	Claim     byte
}

// OperandOf describes an expression.
func OperandOf(ctx *sql.Context, e sql.Expression) Operand {
	o := Literal(Plain(e.Type(ctx)))
	if o.Claim != Coercible {
		return o
	}
	switch e := e.(type) {
	case *expression.Literal, *expression.BindVar:
	case *expression.Alias:
		return OperandOf(ctx, e.Child)
	case *expression.CollatedExpression:
		o.Claim = Explicit
	case interface{ Claim() byte }:
		o.Claim = e.Claim()
	case *expression.SystemVar:
		o.Claim = Constant
	default:
		o.Claim = Implicit
	}
	return o
}

// Literal describes a constant of type t.
func Literal(t sql.Type) Operand {
	switch class := ClassOf(t); class {
	case Null:
		return Operand{t, sql.Collation_binary, Ignorable}
	case Bytes:
		return Operand{t, sql.Collation_binary, Coercible}
	case Document:
		return Operand{t, sql.Collation_utf8mb4_bin, Coercible}
	default:
		if collated, ok := t.(catalog.Collated); ok && class.IsString() && collated.Collation() != sql.Collation_Unspecified {
			return Operand{t, collated.Collation(), Coercible}
		}
		return Operand{t, catalog.DefaultCollation, Numerical}
	}
}

// Merge returns the collation and claim with which two operands meet in the named operation.
func Merge(a, b Operand, operation string) (Operand, error) {
	if b.Claim < a.Claim {
		a, b = b, a
	}
	left, right := a.Collation, b.Collation
	switch {
	case left == right || a.Claim < b.Claim || left == sql.Collation_binary:
		return a, nil
	case right == sql.Collation_binary:
		return b, nil
	case a.Claim == Explicit:
	case breadth(left) > breadth(right):
		return a, nil
	case breadth(left) < breadth(right):
		return b, nil
	case strings.HasSuffix(left.Name(), "_bin") || a.Claim > Implicit:
		return a, nil
	case strings.HasSuffix(right.Name(), "_bin"):
		return b, nil
	}
	return a, sqlerr.New(sqlerr.CollationMix, "Illegal mix of collations (%s,%s) and (%s,%s) for operation '%s'",
		left.Name(), claimNames[a.Claim], right.Name(), claimNames[b.Claim], operation)
}

// breadth ranks character sets so that the text of a lower one converts to a higher.
func breadth(c sql.CollationID) int64 {
	if c.CharacterSet() == sql.CharacterSet_ascii {
		return 0
	}
	return c.CharacterSet().MaxLength()
}

// InCharacterSet reports whether a character set has a character.
func InCharacterSet(characters sql.CharacterSetID, r rune) bool {
	switch {
	case r < utf8.RuneSelf || characters.MaxLength() == utf8.UTFMax:
		return true
	case characters == sql.CharacterSet_utf8mb3:
		return utf8.RuneLen(r) < utf8.UTFMax
	}
	_, ok := characters.Encoder().EncodeRune([]byte(string(r)))
	return ok
}
