package grammar

import "strings"

// reservation says where a word that vitess reserves, and MySQL does not, is a keyword after all.
type reservation uint8

const (
	nowhere reservation = iota + 1
	asFunction
	// exceptAsAlias words trouble vitess only after AS.
	exceptAsAlias
	inPhrase
)

const longestReserved = len("json_objectagg")

var overReserved = func() map[string]reservation {
	words := map[string]reservation{}
	for kind, list := range map[reservation]string{
		nowhere: "copy encrypted exclusive inplace shared transactional yes",
		asFunction: `avg bit_and bit_or bit_xor count group_concat json_arrayagg json_objectagg max min now std stddev stddev_pop
			stddev_samp substr substring sum var_pop var_samp variance vector`,
		exceptAsAlias: `account attribute comment contained execute extract file first format full identified none password process
			reload shutdown super versions view`,
		inPhrase: "escape next off plan",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = kind
		}
	}
	return words
}()

// isMistakenName reports whether the next word is a name that vitess would take for a keyword.
func (p *parser) isMistakenName() bool {
	var lower [longestReserved]byte
	word := p.spelling(0)
	if len(word) > len(lower) {
		return false
	}
	for i := range len(word) {
		if lower[i] = word[i]; word[i] >= 'A' && word[i] <= 'Z' {
			lower[i] |= 0x20
		}
	}
	switch overReserved[string(lower[:len(word)])] {
	case nowhere:
		return true
	case asFunction:
		return !p.is(1, "(")
	case exceptAsAlias:
		return p.is(-1, "AS") && !p.is(1, "(")
	case inPhrase:
		keyword := p.is(0, "ESCAPE") && (p.token(1).kind == stringToken || p.is(1, "?")) || p.is(-1, "FETCH") && p.is(1, "FROM") ||
			p.is(0, "OFF") && p.is(-1, "=") || p.is(0, "PLAN") && p.at == 1 && p.is(-1, "EXPLAIN", "DESCRIBE", "DESC")
		return !keyword
	}
	return false
}
