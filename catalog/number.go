package catalog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
)

// AppendInt appends the cell of a signed integer.
func AppendInt(dst []byte, v int64) []byte {
	return appendLowBytes(dst, uint64(v), bits.Len64(uint64(v^v>>63))/8+1)
}

// AppendUint appends the cell of an unsigned integer, BIT, ENUM or SET.
func AppendUint(dst []byte, v uint64) []byte {
	return appendLowBytes(dst, v, (bits.Len64(v|1)+7)/8)
}

func appendLowBytes(dst []byte, v uint64, n int) []byte {
	for shift := 8 * (n - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(v>>shift))
	}
	return dst
}

// Int returns the signed integer in a cell.
func Int(cell []byte) int64 {
	v := int64(int8(cell[0]))
	for _, b := range cell[1:] {
		v = v<<8 | int64(b)
	}
	return v
}

// Uint returns the unsigned integer in a cell.
func Uint(cell []byte) uint64 {
	var v uint64
	for _, b := range cell {
		v = v<<8 | uint64(b)
	}
	return v
}

// Float returns the number in a FLOAT or DOUBLE cell.
func Float(cell []byte) float64 {
	if len(cell) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(cell)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(cell))
}

// IntegerRange returns the least and greatest values of an integer type.
func (t *Type) IntegerRange() (least int64, greatest uint64) {
	width := [...]int{KindTinyInt: 8, KindSmallInt: 16, KindMediumInt: 24, KindInt: 32, KindBigInt: 64}[t.Kind]
	if t.Unsigned {
		return 0, math.MaxUint64 >> (64 - width)
	}
	return math.MinInt64 >> (64 - width), math.MaxInt64 >> (64 - width)
}

func appendDecimalCell(dst []byte, d *apd.Decimal, scale int) ([]byte, error) {
	if d.Form != apd.Finite {
		return nil, fmt.Errorf("%s is not a DECIMAL value", d)
	}
	if int(d.Exponent) != -scale {
		var err error
		if d, err = sql.DecimalRound(d, int32(scale)); err != nil {
			return nil, err
		}
	}
	if d.Coeff.IsInt64() {
		if d.Negative {
			return AppendInt(dst, -d.Coeff.Int64()), nil
		}
		return AppendInt(dst, d.Coeff.Int64()), nil
	}
	// The two's complement of -n is n-1 with its bits flipped.
	n := new(big.Int).Set(d.Coeff.MathBigInt())
	if d.Negative {
		n.Sub(n, big.NewInt(1))
	}
	cell := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if d.Negative {
		for i := range cell {
			cell[i] ^= 0xff
		}
	}
	return append(dst, cell...), nil
}

// Decimal returns the number in a DECIMAL cell.
func (t *Type) Decimal(cell []byte) *apd.Decimal {
	if len(cell) < 8 {
		return apd.New(Int(cell), int32(-t.Scale))
	}
	n := new(big.Int).SetBytes(cell)
	if isNegative(cell) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(cell))))
	}
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), int32(-t.Scale))
}

func isNegative(signedCell []byte) bool { return signedCell[0] >= 0x80 }

func (t *Type) appendDecimalText(dst, cell []byte) []byte {
	if len(cell) > 8 {
		return t.Decimal(cell).Append(dst, 'f')
	}
	magnitude := uint64(Int(cell))
	if isNegative(cell) {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], magnitude, 10)
	if t.Scale == 0 {
		return append(dst, digits...)
	}
	return appendPointed(dst, digits, len(digits)-t.Scale)
}

// appendPointed writes digits with the decimal point that many places from their left.
func appendPointed(dst, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(appendZeros(append(dst, "0."...), -point), digits...)
	case point < len(digits):
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	default:
		return appendZeros(append(dst, digits...), point-len(digits))
	}
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// AppendDoubleText prints a DOUBLE as MySQL does: in the fewest digits that read back the same.
func AppendDoubleText(dst []byte, v float64) []byte { return appendFloatText(dst, v, -1) }

// AppendFloatText prints a FLOAT as MySQL does: in at most six digits.
func AppendFloatText(dst []byte, v float32) []byte { return appendFloatText(dst, float64(v), 5) }

// plainPlaces is how far the point may lie outside the digits before MySQL prints an exponent.
const plainPlaces = 15

func appendFloatText(dst []byte, v float64, decimals int) []byte {
	if math.Signbit(v) {
		dst, v = append(dst, '-'), -v
	}
	if v == 0 || math.IsInf(v, 0) || math.IsNaN(v) {
		return append(dst, '0')
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], v, 'e', decimals, 64)
	e := bytes.IndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[e+1:]))
	digits := text[:1]
	if e > 1 {
		digits = bytes.TrimRight(append(digits, text[2:e]...), "0")
	}
	if point := exponent + 1; point > -plainPlaces && (point <= plainPlaces || point < len(digits)) {
		return appendPointed(dst, digits, point)
	}
	return strconv.AppendInt(append(appendPointed(dst, digits, 1), 'e'), int64(exponent), 10)
}
