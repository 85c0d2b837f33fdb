package model

import (
	"strings"
	"unicode"
)

// MaxMessageBytes is longer than any message but one that repeats a huge value.
const MaxMessageBytes = 400

// Shorten returns a line of at most about maxBytes, in which what cannot be printed
// is replaced. It cuts out the middle, since a message that repeats a value has its
// meaning on either side.
func Shorten(line string, maxBytes int) string {
	line = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, line)
	if len(line) <= maxBytes {
		return line
	}
	return strings.ToValidUTF8(line[:maxBytes/2]+"…"+line[len(line)-maxBytes/2:], "")
}
