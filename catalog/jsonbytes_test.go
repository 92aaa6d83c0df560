package catalog

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestBytesAndJSONStringsPairOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 200), rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) })).Draw(t, "bytes")
		// Spelling again and again makes the texts that could be mistaken for a spelling.
		for range rapid.IntRange(0, 3).Draw(t, "spellings") {
			b = spell(b)
		}
		s := JSONStringOf(b)
		if !utf8.ValidString(s) || !bytes.Equal(BytesOfJSONString(s), b) {
			t.Fatalf("%q came back from %q as %q", b, s, BytesOfJSONString(s))
		}
		if back := JSONStringOf(BytesOfJSONString(string(b))); utf8.Valid(b) && back != string(b) {
			t.Fatalf("the string %q came back as %q", b, back)
		}
	})
}

func TestSpellingOfBytes(t *testing.T) {
	for b, want := range map[string]string{
		"é":                  "é",
		"\xff":               "base64:type15:/w==",
		"base64:type15:/w==": "base64:type15:YmFzZTY0OnR5cGUxNTovdz09",
		"base64:type15:YQ==": "base64:type15:YQ==",
	} {
		if got := JSONStringOf([]byte(b)); got != want {
			t.Errorf("%q is spelled %q, want %q", b, got, want)
		}
	}
}
