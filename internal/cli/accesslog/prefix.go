package accesslog

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxPrefixParts bounds the work spent on a line that holds no entry.
const maxPrefixParts = 64

// markup matches the parts of a prefix that are not single words. A syslog priority, a terminal colour
// code and a byte-order mark have no space after them. An RFC 5424 header is matched as one part,
// because its host could be mistaken for a client.
var markup = regexp.MustCompile(`^(?:<\d+>(?:1 (?:\S+ ){5}(?:- )?)?|\x1b\[[\d;]*m|\x{feff})`)

// entryStarts yields each suffix of the line at which an entry could start, together with the number of
// parts (words and markup) before it.
//
// Syslog, journald, Docker and Kubernetes each add their own prefix to an entry. None of these needs
// special handling, because every format recognizes the start of its own entries.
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

// dropPrefix removes a prefix with a known number of parts. The start of a CSV row cannot be
// recognized, so its prefix is assumed to have as many parts as the header's. A line that is too short
// for such a prefix is returned unchanged.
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
	switch text[0] { // most words can skip the regular expression
	case '<', '\x1b', "\ufeff"[0]:
		return len(markup.FindString(text))
	}
	return 0
}

// unwrapDocker returns the line inside a record of Docker's json-file driver, or else line itself.
func unwrapDocker(line string) string {
	if !strings.HasPrefix(line, `{"log":"`) || !gjson.Get(line, "stream").Exists() {
		return line
	}
	return strings.TrimRight(gjson.Get(line, "log").Str, "\r\n")
}

var repeatedMessage = regexp.MustCompile(`^([^"]*: +)message repeated ([1-9]\d{0,5}) times: \[ ?(.*)\]$`)

// unwrapRepeated expands rsyslog's "message repeated N times", since a burst from one client produces
// identical lines. It returns the original line and the number of times that it occurred.
func unwrapRepeated(line string) (_ string, repeats int) {
	if !strings.HasSuffix(line, "]") {
		return line, 1
	}
	parts := repeatedMessage.FindStringSubmatch(line)
	if parts == nil {
		return line, 1
	}
	repeats, _ = strconv.Atoi(parts[2])
	return parts[1] + parts[3], repeats
}
