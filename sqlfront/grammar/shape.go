package grammar

// LiteralKind is the type that MySQL gives a literal by its spelling.
type LiteralKind uint8

// The kinds of literal that a Shape lifts.
const (
	// IntegerLiteral is digits alone, however many. A sign is an operator, and stays in the shape.
	IntegerLiteral LiteralKind = iota
	// DecimalLiteral has a point.
	DecimalLiteral
	// DoubleLiteral has an exponent.
	DoubleLiteral
	StringLiteral
)

// Literal is a value lifted out of a statement.
type Literal struct {
	Kind LiteralKind
	// Value is a number as written, or a string without its quotes and escapes. It is never nil.
	Value []byte
}

// Shape is a statement with its literals lifted out. Reusing one spares all allocation.
type Shape struct {
	// Text has a ? for every number and string, wherever it stood: in LIMIT, in ORDER BY 1 and in
	// the select list too. It has no comments or closing semicolon, and otherwise keeps its spelling.
	Text     []byte
	Literals []Literal
	values   []byte
}

// MaxShapeLength is the longest statement that Scan takes.
const MaxShapeLength = 1 << 20

// Scan replaces the shape with that of text, and keeps no reference to text. It declines anything
// but one plain statement: a parameter, a variable, a version comment, an open quote, or a literal
// with a prefix (x'1f', N'a', 0x1f), or in parts ('a' 'b').
func (s *Shape) Scan(text string, mode Mode) bool {
	if len(text) > MaxShapeLength {
		return false
	}
	if cap(s.values) < len(text) { // so that it never moves under Literals
		s.values = make([]byte, 0, len(text))
	}
	s.Text, s.Literals, s.values = s.Text[:0], s.Literals[:0], s.values[:0]
	l := newLexer(text, mode)
	// text[from:last.end] has yet to be copied.
	from, last := int32(0), token{}
	for {
		t := l.next()
		switch t.kind {
		case wordToken, quotedNameToken:
		case symbolToken:
			if text[t.start] == '?' {
				return false
			}
			if text[t.start] == ';' {
				s.Text = append(s.Text, text[from:last.end]...)
				return l.next().kind == endToken
			}
		case endToken:
			s.Text = append(s.Text, text[from:last.end]...)
			return true
		case commentToken:
			s.Text = append(append(s.Text, text[from:last.end]...), ' ')
			from, last.end = t.end, t.end
			continue
		case stringToken, integerToken, decimalToken, doubleToken:
			if t.kind == stringToken && (last.kind == stringToken || last.kind == wordToken && last.end == t.start) {
				return false
			}
			s.Text = append(append(s.Text, text[from:t.start]...), '?')
			from = t.end
			s.lift(t.kind, l.spelling(t), mode)
		default:
			return false
		}
		last = t
	}
}

func (s *Shape) lift(kind tokenKind, spelling string, mode Mode) {
	start, literal := len(s.values), Literal{Kind: StringLiteral}
	if kind == stringToken {
		s.values = appendUnquoted(s.values, spelling, !mode.NoBackslashEscapes)
	} else {
		s.values = append(s.values, spelling...)
		literal.Kind = IntegerLiteral + LiteralKind(kind-integerToken)
	}
	literal.Value = s.values[start:len(s.values):len(s.values)]
	s.Literals = append(s.Literals, literal)
}
