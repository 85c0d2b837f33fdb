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

// Pattern is a set of routes: an optional method, then a path in which "{name}" matches all or part of
// one segment, and a final "*" matches zero or more segments. GET also matches HEAD, because servers
// use the same handler for both.
type Pattern struct {
	method      string
	segments    []segment
	hasWildcard bool // ends in "*"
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
	canonical, err := New(method, target)
	if err != nil {
		return Pattern{}, err
	}

	literal, hasWildcard := strings.CutSuffix(canonical.path, "/*")
	pattern := Pattern{method: canonical.method, hasWildcard: hasWildcard}
	for text := range strings.FieldsFuncSeq(literal, func(r rune) bool { return r == '/' }) {
		parsed, err := parseSegment(text)
		if err != nil {
			return Pattern{}, err
		}
		pattern.segments = append(pattern.segments, parsed)
	}
	return pattern, nil
}

// NormalizePattern spells a valid pattern with its method in upper case and one space after it. The
// path stays as it is written.
func NormalizePattern(text string) string {
	method, target := splitMethod(text)
	if method == "" || method == "*" {
		return target
	}
	return strings.ToUpper(method) + " " + target
}

// HasPartialPlaceholder reports whether a placeholder matches only part of a segment, as in
// "/login.{format}".
func (p *Pattern) HasPartialPlaceholder() bool {
	return slices.ContainsFunc(p.segments, segment.hasPartialPlaceholder)
}

// Matches reports whether the route matches the pattern, comparing paths case-sensitively.
func (p *Pattern) Matches(r Route) bool {
	return p.match(r, false)
}

// MatchesFold is like [Pattern.Matches] but ignores case.
func (p *Pattern) MatchesFold(r Route) bool {
	return p.match(r, true)
}

func (p *Pattern) match(r Route, fold bool) bool {
	if r.path == "" || !p.matchesMethod(r.method) {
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
	return p.hasWildcard || rest == ""
}

func (p *Pattern) matchesMethod(method string) bool {
	return p.method == "" || p.method == method || (p.method == "GET" && method == "HEAD")
}
