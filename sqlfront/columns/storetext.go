package columns

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

func (s *storer) bytes() []byte {
	cell := scalar.AppendText(s.ctx, []byte{}, s.value, s.from)
	if int64(len(cell)) > s.t.Length {
		s.refuse(s.tooLong(), s.truncated())
		cell = cell[:s.t.Length]
	}
	if s.t.Kind == catalog.KindBinary {
		cell = append(cell, make([]byte, int(s.t.Length)-len(cell))...)
	}
	return cell
}

func (s *storer) text() []byte {
	cell := s.inCharacterSet(scalar.AppendText(s.ctx, []byte{}, s.value, s.from))
	if end := s.fitting(cell); end < len(cell) {
		if len(bytes.TrimRight(cell[end:], " ")) > 0 {
			s.refuse(s.tooLong(), s.truncated())
		} else if s.t.Kind != catalog.KindChar {
			sqlerr.Note(s.ctx.Session, s.truncated())
		}
		cell = cell[:end]
	}
	if s.t.Kind == catalog.KindChar {
		for len(cell) > 0 && cell[len(cell)-1] == ' ' {
			cell = cell[:len(cell)-1]
		}
	}
	return cell
}

// fitting returns how many bytes of text the column has room for. TEXT counts bytes, the rest characters.
func (s *storer) fitting(text []byte) int {
	if int64(len(text)) <= s.t.Length {
		return len(text)
	}
	countBytes := s.t.Kind == catalog.KindText && s.t.Collation.CharacterSet().MaxLength() > 1
	end := 0
	for room := int(s.t.Length); end < len(text); {
		_, size := utf8.DecodeRune(text[end:])
		if room--; countBytes {
			room -= size - 1
		}
		if room < 0 {
			break
		}
		end += size
	}
	return end
}

// inCharacterSet cuts text where it stops being UTF-8, and puts '?' for what the character set lacks.
func (s *storer) inCharacterSet(text []byte) []byte {
	characters := s.t.Collation.CharacterSet()
	if characters == sql.CharacterSet_utf8mb4 && utf8.Valid(text) {
		return text
	}
	kept, complained := text[:0], false
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		character, broken := text[at:at+size], r == utf8.RuneError && size == 1
		if broken || !scalar.InCharacterSet(characters, r) {
			if !complained {
				s.complain(s.problem(sqlerr.BadValue, "Incorrect string value: '"+escapedStart(text[at:])+"'"))
			}
			if character, complained = []byte("?"), true; broken {
				break
			}
		}
		kept, at = append(kept, character...), at+size
	}
	return kept
}

func escapedStart(text []byte) string {
	const shown = 6
	var out []byte
	for _, b := range text[:min(len(text), shown)] {
		if b >= ' ' && b < utf8.RuneSelf {
			out = append(out, b)
		} else {
			out = fmt.Appendf(out, `\x%02X`, b)
		}
	}
	if len(text) > shown {
		out = append(out, "..."...)
	}
	return string(out)
}

// member returns the position of the member of an ENUM or SET that equals name, or -1.
func member(t *catalog.Type, name string) int {
	if i := slices.Index(t.Members, name); i >= 0 {
		return i
	}
	collation := catalog.CollationOf(t.Collation)
	return slices.IndexFunc(t.Members, func(m string) bool { return collation.Compare([]byte(m), []byte(name)) == 0 })
}

// names returns the value as the text of members, unless it is a number.
func (s *storer) names() (string, bool) {
	if _, isText := scalar.Numeric(s.ctx, s.value, s.from).(string); !isText && !scalar.ClassOf(s.from).IsString() {
		return "", false
	}
	return strings.TrimRight(scalar.Text(s.ctx, s.value, s.from), " "), true
}

func (s *storer) memberNumber() uint64 {
	n := scalar.Numeric(s.ctx, s.value, s.from)
	if bits, ok := n.(uint64); ok {
		return bits
	}
	if signed, ok := n.(int64); ok {
		return uint64(signed)
	}
	return uint64(int64(scalar.DoubleOf(n)))
}

func (s *storer) enum() []byte {
	var number uint64
	if name, ok := s.names(); !ok {
		number = s.memberNumber()
	} else if i := member(s.t, name); i >= 0 {
		number = uint64(i + 1)
	} else {
		number, _ = strconv.ParseUint(name, 10, 16) // What is no number gives one that is refused.
	}
	if number == 0 || number > uint64(len(s.t.Members)) {
		s.complain(s.truncated())
		number = 0
	}
	return catalog.AppendUint(nil, number)
}

// memberBits returns the bits of a list of members of a SET, and whether all were known.
func memberBits(t *catalog.Type, names string) (bits uint64, known bool) {
	known = true
	for name := range strings.SplitSeq(names, ",") {
		if i := member(t, name); i >= 0 {
			bits |= 1 << i
		} else if names != "" {
			known = false
		}
	}
	return bits, known
}

func (s *storer) set() []byte {
	var bits uint64
	known := true
	if names, ok := s.names(); !ok {
		bits = s.memberNumber()
	} else if bits, known = memberBits(s.t, names); !known {
		if number, err := strconv.ParseUint(names, 10, 64); err == nil {
			bits, known = number, true
		}
	}
	all := uint64(1)<<len(s.t.Members) - 1
	if !known || bits > all {
		s.complain(s.truncated())
	}
	return catalog.AppendUint(nil, bits&all)
}
