package route

import (
	"errors"
	"strings"
)

var errPlaceholder = errors.New(`may use "{name}" for a segment or a part of one, and "*" as the last one, as in "/users/{id}/*" or "/login.{format}"`)

// segment is one segment of a pattern, stored as the literals around its placeholders: "users" is
// ["users"], "{id}" is ["", ""] and "v{n}.json" is ["v", ".json"].
type segment []string

func parseSegment(text string) (segment, error) {
	if text[0] == ':' || strings.Contains(text, "*") {
		return nil, errPlaceholder
	}
	var literals segment
	for {
		literal, rest, opened := strings.Cut(text, "{")
		name, rest, closed := strings.Cut(rest, "}")
		switch {
		case opened != closed || strings.Contains(literal, "}") || strings.ContainsAny(name, "{."):
			return nil, errPlaceholder
		case !opened:
			return append(literals, literal), nil
		case literal == "" && len(literals) > 0:
			return nil, errors.New(`needs text between two placeholders, as in "/files/{name}.{type}"`)
		}
		literals = append(literals, literal)
		text = rest
	}
}

func (s segment) isLiteral() bool {
	return len(s) == 1
}

func (s segment) hasPartialPlaceholder() bool {
	return !s.isLiteral() && strings.Join(s, "") != ""
}

// matches reports whether text has the literals in order, with at least one
// byte for each placeholder between them.
func (s segment) matches(text string, fold bool) bool {
	first, last := s[0], s[len(s)-1]
	if s.isLiteral() {
		return equal(text, first, fold)
	}
	start, end := len(first), len(text)-len(last)
	if start >= end || !equal(text[:start], first, fold) || !equal(text[end:], last, fold) {
		return false
	}
	// Matching each literal as early as possible leaves the most room for the later ones.
	for _, literal := range s[1 : len(s)-1] {
		start++
		for start+len(literal) < end && !equal(text[start:start+len(literal)], literal, fold) {
			start++
		}
		start += len(literal)
	}
	return start < end
}

func equal(a, b string, fold bool) bool {
	return a == b || (fold && strings.EqualFold(a, b))
}
