package accesslog

import (
	"iter"
	"regexp"
	"strings"
)

// maxPrefixParts bounds the work spent on a line that holds no entry.
const maxPrefixParts = 64

// markup matches the parts of a prefix that are not single words: a syslog
// priority, a terminal's colour code and a byte-order mark, which no space
// follows, and the header of RFC 5424, whose host could pass for a client.
var markup = regexp.MustCompile(`^(?:<\d+>(?:1 (?:\S+ ){5}(?:- )?)?|\x1b\[[\d;]*m|\x{feff})`)

// entryStarts yields the line from each place where an entry could start, with
// the number of parts (words and markup) before that place.
//
// Syslog, journald, Docker and Kubernetes each put a prefix of their own before
// an entry. None has to be known, because every format recognises the start of
// its own entries: the prefix is whatever comes before that.
func entryStarts(line string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for parts := 0; line != "" && parts <= maxPrefixParts; parts++ {
			if markupLength(line) == 0 && !yield(parts, line) {
				return
			}
			line = dropPart(line)
		}
	}
}

// dropPrefix removes a prefix of a known number of parts. Rows under a header
// have no shape to recognise, so theirs is taken to be as long as the header's.
// A line that is too short for such a prefix is returned whole.
func dropPrefix(line string, parts int) string {
	rest := line
	for range parts {
		if rest == "" {
			return line
		}
		rest = dropPart(rest)
	}
	return rest
}

// dropPart removes the markup or the word that starts a text.
func dropPart(text string) string {
	length := markupLength(text)
	if length == 0 {
		length = strings.IndexAny(text, " \t") + 1
	}
	if length == 0 {
		return ""
	}
	return strings.TrimLeft(text[length:], " ")
}

func markupLength(text string) int {
	switch text[0] { // this spares most words the regular expression
	case '<', '\x1b', "\ufeff"[0]:
		return len(markup.FindString(text))
	}
	return 0
}
