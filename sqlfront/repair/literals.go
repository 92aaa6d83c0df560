package repair

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// typedLiteral returns e as a BIGINT if it is an integer, and as a VARCHAR if it is a string. The
// library takes 200 for a TINYINT UNSIGNED, and 'a' for a LONGTEXT.
func typedLiteral(e ast.Expr) ast.Expr {
	literal, ok := e.(*ast.SQLVal)
	switch {
	case ok && literal.Type == ast.IntVal:
		if n, err := strconv.ParseInt(string(literal.Val), 10, 64); err == nil {
			return Inject(expression.NewLiteral(n, types.Int64))
		}
	case ok && literal.Type == ast.StrVal:
		return standIn(e, func(ctx *sql.Context, _ ...sql.Expression) (sql.Expression, error) {
			length := max(utf8.RuneCount(literal.Val), 1)
			return expression.NewLiteral(string(literal.Val), scalar.StringType(int64(length), connectionCollation(ctx))), nil
		})
	}
	return nil
}

func retypeLiteral(e *editor, place *ast.Expr) {
	if literal := typedLiteral(*place); literal != nil {
		set(e, place, literal)
	}
}

// binaryLiteral returns a literal in hexadecimal or in bits with the type that marks it as one.
func binaryLiteral(literal *ast.SQLVal) (_ ast.Expr, err error) {
	var bytes []byte
	switch literal.Type {
	case ast.HexVal:
		bytes, err = literal.HexDecode()
	case ast.HexNum:
		digits := string(literal.Val[len("0x"):])
		bytes, err = hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	case ast.BitVal:
		bits, _ := new(big.Int).SetString("0"+string(literal.Val), 2) // The tokenizer allows only bits.
		bytes = bits.FillBytes(make([]byte, (len(literal.Val)+7)/8))
	default:
		return nil, nil
	}
	if err != nil {
		return nil, sql.ErrSyntaxError.New(err.Error())
	}
	return Inject(expression.NewLiteral(bytes, scalar.HexLiteral)), nil
}

func characterSet(name string) (sql.CharacterSetID, error) {
	characters, err := sql.ParseCharacterSet(name)
	if err != nil {
		return 0, sqlerr.New(sqlerr.UnknownCharacterSet, "Unknown character set: '%s'", name)
	}
	if characters.Encoder() == nil {
		return 0, sql.ErrCharSetNotYetImplementedTemp.New(name)
	}
	return characters, nil
}

// introducer reads a literal's bytes in a character set, as _latin1'...' asks.
func introducer(name string) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		characters, err := characterSet(name)
		if err != nil {
			return nil, err
		}
		// vitess applies a COLLATE that follows before the introducer.
		collated, hasCollation := args[0].(*expression.CollatedExpression)
		inner := args[0]
		if hasCollation {
			inner = collated.Child()
		}
		v, ok := operandOf(ctx, inner).constant(ctx)
		if !ok {
			return nil, sql.ErrCharSetIntroducer.New()
		}
		if characters == sql.CharacterSet_binary {
			return expression.NewLiteral([]byte(v.text()), types.LongBlob), nil
		}
		text, ok := characters.Encoder().Decode([]byte(v.text()))
		if !ok {
			return nil, sql.ErrCharSetInvalidString.New(name, v.text())
		}
		literal := expression.NewLiteral(string(text), types.CreateLongText(characters.DefaultCollation()))
		if hasCollation {
			return collateOperator(scalar.OperandOf(ctx, collated).Collation.Name())(ctx, literal)
		}
		return literal, nil
	}
}

func collateOperator(name string) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		collation, err := sql.ParseCollation("", name, false)
		if err != nil {
			return nil, err
		}
		if collation.Sorter() == nil {
			return nil, sql.ErrCollationNotYetImplementedTemp.New(name)
		}
		own := scalar.OperandOf(ctx, args[0])
		// A literal may be about to get an introducer.
		if own.Claim < scalar.Coercible && own.Collation.CharacterSet() != collation.CharacterSet() {
			return nil, sql.ErrCollationInvalidForCharSet.New(collation.Name(), own.Collation.CharacterSet().Name())
		}
		typ := scalar.StringType(scalar.TextLength(own.Type), collation)
		text, err := newCall(ctx, "(?)", returning(typ, func(a []value) (any, error) { return convert(a[0], typ), nil }), args[0])
		return expression.NewCollatedExpression(text, collation), err
	}
}
