package catalog

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"
)

// opaquePrefix starts the string that MySQL prints for bytes in a document.
const opaquePrefix = "base64:type15:"

// JSONStringOf returns the JSON string that stands for any bytes. Text stands for itself. Bytes that
// are not UTF-8 are spelled in base64, and so is text that reads as such a spelling.
// BytesOfJSONString is its inverse in both directions. The spelling is file format.
func JSONStringOf(b []byte) string {
	if !needsSpelling(b) {
		return string(b)
	}
	return string(spell(b))
}

// BytesOfJSONString returns the bytes that a JSON string stands for, never nil.
func BytesOfJSONString(s string) []byte {
	text := []byte(s)
	if b, ok := unspell(text); ok {
		return b
	}
	return text
}

func needsSpelling(b []byte) bool {
	if !utf8.Valid(b) {
		return true
	}
	_, spelled := unspell(b)
	return spelled
}

func spell(b []byte) []byte {
	const bytesPerLine = 57
	text := []byte(opaquePrefix)
	for line := range slices.Chunk(b, bytesPerLine) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	return bytes.TrimSuffix(text, []byte("\n"))
}

// unspell accepts only what JSONStringOf would have spelled, so that each string has its own bytes.
func unspell(text []byte) ([]byte, bool) {
	encoded, ok := bytes.CutPrefix(text, []byte(opaquePrefix))
	if !ok {
		return nil, false
	}
	b, err := base64.StdEncoding.AppendDecode(nil, encoded)
	return b, err == nil && bytes.Equal(spell(b), text) && needsSpelling(b)
}
