package route

import (
	"errors"
	"slices"
	"strings"
)

var methods = []string{
	"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE", "QUERY",
	"PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH", "PURGE",
}

// Pattern is a set of routes: an optional method, then a path in which
// "{name}" stands for one segment or a part of one, and a final "*" for any
// number of segments, even none. GET covers HEAD, which servers answer with the
// same handler.
type Pattern struct {
	method   string
	segments []segment
	open     bool // ends in "*"
}

// ParsePattern reads a pattern such as "POST /links" or "/users/{id}/*".
func ParsePattern(text string) (Pattern, error) {
	method, target := splitMethod(text)
	if method == "*" {
		method = ""
	}
	switch {
	case !strings.HasPrefix(target, "/"):
		return Pattern{}, errors.New(`needs a path that starts with "/", as in "POST /links" or "POST /*"`)
	case strings.ContainsAny(target, "?#"):
		return Pattern{}, errors.New("cannot have a query or fragment: only the method and path are compared")
	case strings.ContainsAny(target, " \t\r\n"):
		return Pattern{}, errors.New("cannot contain spaces: list each route on its own, and write a space in a path as %20")
	case strings.Contains(target, ",/") || strings.Contains(target, ";/"):
		return Pattern{}, errors.New("looks like several routes: list each on its own, or write a comma as %2C and a semicolon as %3B")
	case method != "" && !slices.Contains(methods, strings.ToUpper(method)):
		return Pattern{}, errors.New("must start with one HTTP method, such as GET or POST, or with the path")
	}
	spelling, err := New(method, target)
	if err != nil {
		return Pattern{}, err
	}

	literal, open := strings.CutSuffix(spelling.path, "/*")
	pattern := Pattern{method: spelling.method, open: open}
	for text := range strings.FieldsFuncSeq(literal, func(r rune) bool { return r == '/' }) {
		parsed, err := parseSegment(text)
		if err != nil {
			return Pattern{}, err
		}
		pattern.segments = append(pattern.segments, parsed)
	}
	return pattern, nil
}

// HasPartialPlaceholder reports whether a placeholder stands for only a part of
// a segment, as in "/login.{format}".
func (p *Pattern) HasPartialPlaceholder() bool {
	return slices.ContainsFunc(p.segments, segment.hasPartialPlaceholder)
}

// Matches reports whether the pattern covers the route on a server that tells
// upper case from lower.
func (p *Pattern) Matches(r Route) bool {
	return p.match(r, false)
}

// MatchesFold is [Pattern.Matches] for a server that ignores case.
func (p *Pattern) MatchesFold(r Route) bool {
	return p.match(r, true)
}

func (p *Pattern) match(r Route, fold bool) bool {
	if r.path == "" || !p.coversMethod(r.method) {
		return false
	}
	rest := r.path[1:]
	for _, want := range p.segments {
		var text string
		text, rest, _ = strings.Cut(rest, "/")
		if !want.matches(text, fold) {
			return false
		}
	}
	return p.open || rest == ""
}

func (p *Pattern) coversMethod(method string) bool {
	return p.method == "" || p.method == method || (p.method == "GET" && method == "HEAD")
}
