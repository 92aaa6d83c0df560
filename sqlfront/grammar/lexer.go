package grammar

import "strings"

// Mode is the part of sql_mode that changes how text is read.
type Mode struct {
	ANSIQuotes         bool
	PipesAsConcat      bool
	NoBackslashEscapes bool
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	// badToken is a quote or a comment that never closes.
	badToken
	wordToken
	quotedNameToken
	variableToken
	stringToken
	integerToken
	decimalToken
	doubleToken
	// radixToken is 0x1f or 0b101.
	radixToken
	// symbolToken is one byte of punctuation.
	symbolToken
	commentToken
	// versionToken is the start or end of a version comment that runs, or all of one that does not.
	versionToken
)

type token struct {
	kind       tokenKind
	start, end int32
}

const (
	// mysqlVersion is the last release of 8.4: comments for later ones are skipped.
	mysqlVersion = 80499
	// cellarComment opens the one comment of a later version that runs.
	cellarComment = "/*!999999 cellar"
)

// lexer splits text of at most MaxLength bytes into tokens, without allocating.
type lexer struct {
	text string
	mode Mode
	at   int
	// inVersion is set inside a version comment that runs.
	inVersion bool
	// nameEnd is where the last name ended, since a dot right after one starts no number.
	nameEnd int
}

func newLexer(text string, mode Mode) lexer { return lexer{text: text, mode: mode, nameEnd: -2} }

func isSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }
func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isPlainWordByte(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' || isDigit(b) || b == '_' }
func isWordByte(b byte) bool      { return isPlainWordByte(b) || b == '$' || b >= 0x80 }

// peek returns the byte at an offset from the position, or zero past the end.
func (l *lexer) peek(offset int) byte {
	if l.at+offset < len(l.text) {
		return l.text[l.at+offset]
	}
	return 0
}

func (l *lexer) skip(while func(byte) bool) {
	for l.at < len(l.text) && while(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) next() token {
	l.skip(isSpace)
	start := l.at
	kind := l.scan()
	if kind == wordToken || kind == quotedNameToken {
		l.nameEnd = l.at
	}
	return token{kind, int32(start), int32(l.at)}
}

// nextCode is next without the comments.
func (l *lexer) nextCode() token {
	for {
		if t := l.next(); t.kind != commentToken && t.kind != versionToken {
			return t
		}
	}
}

func (l *lexer) spelling(t token) string { return l.text[t.start:t.end] }

func (l *lexer) scan() tokenKind {
	if l.at == len(l.text) {
		if l.inVersion {
			l.inVersion = false
			return badToken
		}
		return endToken
	}
	qualified := l.at == l.nameEnd+1 && l.text[l.at-1] == '.'
	switch b := l.text[l.at]; {
	case isDigit(b) && !qualified, b == '.' && isDigit(l.peek(1)) && l.at != l.nameEnd:
		return l.scanNumber()
	case isWordByte(b):
		l.skip(isWordByte)
		return wordToken
	case b == '`', b == '"' && l.mode.ANSIQuotes:
		return l.scanQuoted(quotedNameToken, false)
	case b == '\'', b == '"':
		return l.scanQuoted(stringToken, !l.mode.NoBackslashEscapes)
	case b == '@':
		l.skip(func(b byte) bool { return isWordByte(b) || b == '@' || b == '.' })
		return variableToken
	case b == '#', b == '-' && l.peek(1) == '-' && l.peek(2) <= ' ':
		l.skip(func(b byte) bool { return b != '\n' })
		return commentToken
	case b == '/' && l.peek(1) == '*':
		return l.scanComment()
	case b == '*' && l.peek(1) == '/' && l.inVersion:
		l.at, l.inVersion = l.at+2, false
		return versionToken
	default:
		l.at++
		return symbolToken
	}
}

func (l *lexer) scanNumber() tokenKind {
	start, kind := l.at, integerToken
	l.skip(isDigit)
	if l.peek(0) == '.' {
		l.at, kind = l.at+1, decimalToken
		l.skip(isDigit)
	}
	if l.peek(0)|0x20 == 'e' && (isDigit(l.peek(1)) || (l.peek(1) == '+' || l.peek(1) == '-') && isDigit(l.peek(2))) {
		l.at += 2
		l.skip(isDigit)
		return doubleToken
	}
	if kind == decimalToken || !isWordByte(l.peek(0)) {
		return kind
	}
	l.skip(isWordByte)
	word := l.text[start:l.at]
	if len(word) > 2 && (word[:2] == "0x" && strings.Trim(word[2:], "0123456789abcdefABCDEF") == "" ||
		word[:2] == "0b" && strings.Trim(word[2:], "01") == "") {
		return radixToken
	}
	return wordToken
}

func (l *lexer) scanQuoted(kind tokenKind, backslashes bool) tokenKind {
	quote := l.text[l.at]
	for i := l.at + 1; i < len(l.text); i++ {
		switch b := l.text[i]; {
		case b == '\\' && backslashes, b == quote && i+1 < len(l.text) && l.text[i+1] == quote:
			i++
		case b == quote:
			l.at = i + 1
			return kind
		}
	}
	l.at = len(l.text)
	return badToken
}

func (l *lexer) scanComment() tokenKind {
	kind, rest := commentToken, l.text[l.at:]
	if l.peek(2) == '!' {
		if opening, runs := versionOpening(rest); runs {
			l.at, l.inVersion = l.at+opening, true
			return versionToken
		}
		kind = versionToken
	}
	length := strings.Index(rest[2:], "*/")
	if length < 0 {
		l.at = len(l.text)
		return badToken
	}
	l.at += len("/**/") + length
	return kind
}

// versionOpening measures the opening of a comment that starts with /*!. A version is five digits,
// or six before a space.
func versionOpening(comment string) (length int, runs bool) {
	if after, ok := strings.CutPrefix(comment, cellarComment); ok && after != "" && !isWordByte(after[0]) {
		return len(cellarComment), true
	}
	length = len("/*!")
	digits := 0
	for length+digits < len(comment) && digits < 6 && isDigit(comment[length+digits]) {
		digits++
	}
	if digits < 5 {
		return length, true
	}
	if digits == 6 && (length+6 == len(comment) || !isSpace(comment[length+6])) {
		digits = 5
	}
	version := 0
	for _, b := range []byte(comment[length : length+digits]) {
		version = version*10 + int(b-'0')
	}
	return length + digits, version <= mysqlVersion
}

// appendUnquoted appends the value of a quoted string or name.
func appendUnquoted(dst []byte, quoted string, backslashes bool) []byte {
	const letters, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	quote, body := quoted[0], quoted[1:len(quoted)-1]
	if strings.IndexByte(body, quote) < 0 && strings.IndexByte(body, '\\') < 0 {
		return append(dst, body...)
	}
	for i := 0; i < len(body); i++ {
		b := body[i]
		if b == quote {
			i++
		} else if b == '\\' && backslashes {
			i++
			b = body[i]
			if letter := strings.IndexByte(letters, b); letter >= 0 {
				b = meanings[letter]
			} else if b == '%' || b == '_' { // left for LIKE
				dst = append(dst, '\\')
			}
		}
		dst = append(dst, b)
	}
	return dst
}
