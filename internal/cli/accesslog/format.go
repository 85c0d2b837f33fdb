package accesslog

import (
	"errors"
	"fmt"
	"strings"
)

// format parses a log format that has one entry per line.
type format interface {
	// parse returns errOtherFormat unless the text starts with an entry in this format. It must not
	// accept a collector's prefix as the start of an entry.
	parse(text string) (fields, error)
}

var (
	errOtherFormat  = errors.New("is not in a known format")
	errNoFieldNames = errors.New("is in a format without field names; the --*-field flags are for JSON, W3C and CSV")
)

// positional is embedded in the formats that identify their fields by position.
type positional struct {
	subject subjectField
	// hasFieldNames is true if the options name fields, which a positional format cannot support.
	hasFieldNames bool
}

// baseFields returns the fields that every such format has, with the client as the subject.
func (p *positional) baseFields(time, address, request string) (fields, error) {
	switch {
	case p.hasFieldNames:
		return fields{}, errNoFieldNames
	case !strings.Contains(request, " "), strings.HasPrefix(request, "- "):
		return fields{}, fmt.Errorf("%.60q is not an HTTP request", request)
	}
	return fields{time: time, address: address, target: request, subject: address, subjectField: p.subject}, nil
}

func (p *positional) noSuchField(available string) error {
	return fmt.Errorf("this format has no field %q, only %s", p.subject.name, available)
}

// cutAtQuote cuts at the first quote that no backslash escapes.
func cutAtQuote(text string) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i], text[i+1:], true
		}
	}
	return "", "", false
}

// appendWords splits text at spaces. A word that starts with a quote extends to the next quote that is
// followed by a space, and keeps its quotes.
func appendWords(words []string, text string) []string {
	for text != "" {
		end := strings.IndexByte(text, ' ')
		if text[0] == '"' {
			end = closingQuote(text) + 1
		} else if end < 0 {
			end = len(text)
		}
		if end > 0 {
			words = append(words, text[:end])
		}
		text = strings.TrimLeft(text[end:], " ")
	}
	return words
}

// closingQuote returns the index of the last byte of the quoted word that starts a text.
func closingQuote(text string) int {
	for rest, found := text[1:], true; found; {
		_, rest, found = cutAtQuote(rest)
		if strings.HasPrefix(rest, " ") {
			return len(text) - len(rest) - 1
		}
	}
	return len(text) - 1
}

func isQuoted(word string) bool {
	return len(word) >= len(`""`) && word[0] == '"' && word[len(word)-1] == '"'
}

func unquote(word string) string {
	if isQuoted(word) {
		return word[1 : len(word)-1]
	}
	return word
}

func isNumber(word string) bool {
	return word != "" && strings.Trim(word, "0123456789") == ""
}
