package columns

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// Store converts v, of type from (nil if unknown), to a cell of column c. A value that does not fit
// is an error, or, if lenient, a warning and the nearest cell. rowNumber is for the message.
func Store(ctx *sql.Context, c *catalog.Column, v any, from sql.Type, rowNumber int, lenient bool) ([]byte, error) {
	if v == nil {
		return nil, nil
	}
	s := storer{ctx: ctx, column: c.Name, t: &c.Type, value: v, from: from, rowNumber: rowNumber, lenient: lenient}
	cell := s.cell()
	if s.err != nil {
		return nil, s.err
	}
	return cell, nil
}

// FromText undoes Text, strictly. The cell of a dynamic family, or of a JSON column, is then a string.
func FromText(ctx *sql.Context, c *catalog.Column, text []byte, dynamic bool) ([]byte, error) {
	if dynamic || c.Type.Kind == catalog.KindJSON {
		return catalog.AppendJSONString(nil, catalog.JSONStringOf(text)), nil
	}
	return Store(ctx, c, string(text), nil, 1, false)
}

// FromJSON undoes JSON, strictly: it stores the value inside a document, or inside the text of one.
func FromJSON(ctx *sql.Context, c *catalog.Column, document any) ([]byte, error) {
	asJSON := catalog.Column{Name: "_json", Type: catalog.Type{Kind: catalog.KindJSON}}
	cell, err := Store(ctx, &asJSON, document, nil, 1, false)
	if cell == nil || c.Type.Kind == catalog.KindJSON {
		return cell, err
	}
	v, err := asJSON.Type.Value(cell)
	if err != nil {
		return nil, err
	}
	switch tree := scalar.Tree(ctx, v.(sql.JSONWrapper)).(type) {
	case nil:
		return nil, nil
	case string:
		if v = tree; c.Type.Kind.IsBinary() || c.Type.Kind == catalog.KindBit {
			v = catalog.BytesOfJSONString(tree)
		}
	}
	return Store(ctx, c, v, nil, 1, false)
}

// storer converts one value. Its methods return the nearest cell, and leave in err why it will not do.
type storer struct {
	ctx       *sql.Context
	column    string
	t         *catalog.Type
	value     any
	from      sql.Type
	rowNumber int
	lenient   bool
	err       error
}

func (s *storer) cell() []byte {
	switch s.t.Kind {
	case catalog.KindTinyInt, catalog.KindSmallInt, catalog.KindMediumInt, catalog.KindInt, catalog.KindBigInt:
		return s.integer()
	case catalog.KindDecimal:
		return s.decimal()
	case catalog.KindFloat, catalog.KindDouble:
		return s.float()
	case catalog.KindBit:
		return s.bits()
	case catalog.KindYear:
		return s.year()
	case catalog.KindEnum:
		return s.enum()
	case catalog.KindSet:
		return s.set()
	case catalog.KindDate, catalog.KindDatetime, catalog.KindTimestamp:
		return s.date()
	case catalog.KindTime:
		return s.time()
	case catalog.KindBinary, catalog.KindVarBinary, catalog.KindBlob:
		return s.bytes()
	case catalog.KindJSON:
		return s.document()
	default:
		return s.text()
	}
}

// encode returns the cell of a value that is known to fit.
func (s *storer) encode(v any) []byte {
	cell, err := s.t.AppendCell(s.ctx, nil, v)
	if err != nil {
		s.err = err
	}
	return cell
}

// refuse fails with one error, or, if lenient, warns with another.
func (s *storer) refuse(strict, lenient error) {
	if s.lenient {
		sqlerr.Warn(s.ctx.Session, lenient)
	} else if s.err == nil {
		s.err = strict
	}
}

func (s *storer) complain(err error) { s.refuse(err, err) }

func (s *storer) problem(code sqlerr.Code, what string) error {
	return sqlerr.New(code, "%s for column '%s' at row %d", what, s.column, s.rowNumber)
}

func (s *storer) outOfRange() error { return s.problem(sqlerr.OutOfRange, "Out of range value") }
func (s *storer) truncated() error  { return s.problem(sqlerr.DataTruncated, "Data truncated") }
func (s *storer) tooLong() error    { return s.problem(sqlerr.DataTooLong, "Data too long") }

func (s *storer) incorrect(code sqlerr.Code, kind string) error {
	return sqlerr.New(code, "Incorrect %s value: '%.128s' for column '%s' at row %d", kind, scalar.Text(s.ctx, s.value, s.from), s.column, s.rowNumber)
}

func (s *storer) document() []byte {
	v := s.value
	if _, isJSON := v.(sql.JSONWrapper); !isJSON {
		err := errors.New("not a JSON text, may need CAST")
		switch _, isBytes := v.([]byte); {
		case scalar.ClassOf(s.from) == scalar.Bytes:
			s.err = sqlerr.New(sqlerr.JSONFromBinary, "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
			return nil
		case isBytes || s.isText():
			v, err = catalog.ParseJSON(scalar.AppendText(s.ctx, nil, v, s.from))
		}
		if err != nil {
			s.err = sqlerr.New(sqlerr.InvalidJSON, "Invalid JSON text: \"%v\" in value for column '%s'.", err, s.column)
			return nil
		}
	}
	return s.encode(v)
}

// isText reports whether the value is a string, or the member of an ENUM or SET.
func (s *storer) isText() bool {
	_, ok := s.value.(string)
	return ok || scalar.ClassOf(s.from).IsString() && !scalar.IsHex(s.from)
}
