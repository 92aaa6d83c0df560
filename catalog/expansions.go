package catalog

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dolthub/go-mysql-server/sql"
)

//go:embed expansions.txt
var expansionsFile string

// expansions holds the characters that a collation weighs as no character or as several, such as a
// combining accent or 'ß'. A nil one holds none.
type expansions struct {
	// listed has a bit for each key of texts, to spare most characters the map.
	listed [(unicode.MaxRune + 1) / 64]uint64
	texts  map[rune]string
}

func (e *expansions) of(r rune) (text string, listed bool) {
	if e == nil || e.listed[r/64]&(1<<(r%64)) == 0 {
		return "", false
	}
	return e.texts[r], true
}

func (e *expansions) add(r rune, text string) {
	e.listed[r/64] |= 1 << (r % 64)
	e.texts[r] = text
}

func expansionsOf(id sql.CollationID) *expansions {
	for section := range strings.SplitSeq(expansionsFile, "\n= ") {
		names, entries, _ := strings.Cut(section, "\n")
		if !slices.Contains(strings.Fields(names), id.Name()) {
			continue
		}
		e := &expansions{texts: map[rune]string{}}
		for _, entry := range strings.Fields(entries) {
			characters, expansion, _ := strings.Cut(entry, ":")
			span, text := hexRunes(characters, "-"), string(hexRunes(expansion, ","))
			for r := span[0]; r <= span[len(span)-1]; r++ {
				e.add(r, text)
			}
		}
		if id == sql.Collation_utf8mb4_0900_ai_ci {
			e.addHangul()
		}
		return e
	}
	return nil
}

// addHangul weighs each syllable as its letters, by the arithmetic of the Unicode standard.
func (e *expansions) addHangul() {
	const (
		firstSyllable, firstInitial, firstVowel, beforeFinals = 0xac00, 0x1100, 0x1161, 0x11a7
		initials, vowels, finals                              = 19, 21, 28
	)
	for i := range rune(initials * vowels * finals) {
		letters := []rune{firstInitial + i/(vowels*finals), firstVowel + i/finals%vowels}
		if final := i % finals; final > 0 {
			letters = append(letters, beforeFinals+final)
		}
		e.add(firstSyllable+i, string(letters))
	}
}

func hexRunes(list, separator string) []rune {
	var runes []rune
	for digits := range strings.SplitSeq(list, separator) {
		if r, err := strconv.ParseInt(digits, 16, 32); err == nil {
			runes = append(runes, rune(r))
		}
	}
	return runes
}
