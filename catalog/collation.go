package catalog

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
)

// DefaultCollation is the collation of text that names none.
const DefaultCollation = sql.Collation_utf8mb4_0900_ai_ci

// Collation is the one comparator of text: keys, filters, sorts and hashes all go through it.
//
// Text is a sequence of weights. Most characters have the one that go-mysql-server gives them, and
// expansions.txt lists those with none or several. In a key, each weight of an ASCII character is a
// single byte, and the runs of weights between those are a byte and an offset of one or two more.
//
// A PAD SPACE collation compares as if spaces followed for ever, so 'a\t' < 'a' = 'a ' < 'a b'.
// Its keys drop trailing spaces, and give the space three bytes in a row: a space that leads to a
// lighter character, the end of the text, and a space that leads to a heavier one.
type Collation struct {
	binary     bool
	sorter     sql.CollationSorter
	expansions *expansions
	// ascii holds the weights of ASCII, and asciiKey their bytes, or 0 where it takes more thought.
	ascii    [utf8.RuneSelf]int32
	asciiKey [utf8.RuneSelf]byte
	runs     []weightRun
	// pad is the weight of a space under PAD SPACE, and otherwise noWeight.
	pad int32
	end byte
}

// weightRun is the weights from first up to the next run's first.
type weightRun struct {
	first       int32
	lead        byte
	offsetBytes int
}

const (
	// noWeight belongs to the end of text and to ignorable characters.
	noWeight = -1
	// weightLimit is above every weight. Characters outside the character set share the last one.
	weightLimit = 0x120000
	longestRun  = 1 << 16
)

var collations [math.MaxUint16 + 1]atomic.Pointer[Collation]

// CollationOf returns the comparator of a collation that go-mysql-server implements.
func CollationOf(id sql.CollationID) *Collation {
	c := collations[id].Load()
	if c == nil {
		c = newCollation(id)
		collations[id].Store(c)
	}
	return c
}

func newCollation(id sql.CollationID) *Collation {
	c := &Collation{binary: id == sql.Collation_binary, sorter: id.Sorter(), expansions: expansionsOf(id), pad: noWeight}
	if id.PadAttribute() == "PAD SPACE" {
		c.pad = c.weight(' ')
	}
	cuts := []int32{0, weightLimit}
	for r := range rune(utf8.RuneSelf) {
		c.ascii[r] = noWeight
		if _, ignorable := c.expansions.of(r); !ignorable {
			c.ascii[r] = c.weight(r)
			cuts = append(cuts, c.ascii[r], c.ascii[r]+1)
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	lead := byte(1)
	for i, limit := range cuts[1:] {
		for first := cuts[i]; first < limit; first += longestRun {
			c.runs = append(c.runs, weightRun{first, lead, bytesFor(min(limit-first, longestRun))})
			if first == c.pad {
				c.end = lead + 1
				lead += 2
			}
			lead++
		}
	}
	for r, weight := range c.ascii {
		if weight != noWeight && weight != c.pad {
			c.asciiKey[r] = c.run(weight).lead
		}
	}
	return c
}

func (c *Collation) weight(r rune) int32 { return min(c.sorter(r), weightLimit-1) }

func (c *Collation) run(weight int32) weightRun {
	i, found := slices.BinarySearchFunc(c.runs, weight, func(run weightRun, w int32) int { return cmp.Compare(run.first, w) })
	if !found {
		i--
	}
	return c.runs[i]
}

// weigher walks the weights of a text.
type weigher struct {
	text []byte
	// pending is the rest of an expansion.
	pending string
}

// next returns the next weight, or noWeight at the end.
func (c *Collation) next(w *weigher) int32 {
	for w.pending == "" {
		if len(w.text) == 0 {
			return noWeight
		}
		r, size := utf8.DecodeRune(w.text)
		w.text = w.text[size:]
		if r < utf8.RuneSelf {
			if c.ascii[r] != noWeight {
				return c.ascii[r]
			}
			continue
		}
		var expands bool
		if w.pending, expands = c.expansions.of(r); !expands {
			return c.weight(r)
		}
	}
	r, size := utf8.DecodeRuneInString(w.pending)
	w.pending = w.pending[size:]
	return c.weight(r)
}

// AppendKey appends the key of UTF-8 text.
func (c *Collation) AppendKey(dst, text []byte) []byte { return c.appendKey(dst, text, 0) }

// appendKey keeps only the first weights, if their number is above zero.
func (c *Collation) appendKey(dst, text []byte, weights int) []byte {
	if weights <= 0 {
		weights = math.MaxInt
	}
	if c.binary {
		return appendBytesKey(dst, text[:min(len(text), weights)])
	}
	w := weigher{text: text}
	for {
		if w.pending == "" {
			i := 0
			for ; i < min(len(w.text), weights) && w.text[i] < utf8.RuneSelf && c.asciiKey[w.text[i]] != 0; i++ {
				dst = append(dst, c.asciiKey[w.text[i]])
			}
			w.text, weights = w.text[i:], weights-i
		}
		weight, spaces := c.next(&w), 0
		for ; weight != noWeight && weight == c.pad; spaces++ {
			weight = c.next(&w)
		}
		if weights -= spaces + 1; weight == noWeight || weights < 0 {
			return append(dst, c.end)
		}
		for range spaces {
			dst = append(dst, c.end+byte(cmp.Compare(weight, c.pad)))
		}
		run := c.run(weight)
		dst = appendLowBytes(append(dst, run.lead), uint64(weight-run.first), run.offsetBytes)
	}
}

// Compare orders two UTF-8 texts as their keys do.
func (c *Collation) Compare(a, b []byte) int {
	if c.binary {
		return bytes.Compare(a, b)
	}
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] && a[same] < utf8.RuneSelf {
		same++
	}
	left, right := weigher{text: a[same:]}, weigher{text: b[same:]}
	for {
		x, y := c.next(&left), c.next(&right)
		switch {
		case x == noWeight && y == noWeight:
			return 0
		case x == noWeight:
			x = c.pad
		case y == noWeight:
			y = c.pad
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
}
