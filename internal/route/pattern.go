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
// "{name}" stands for one segment and a final "*" for any number, even none.
// GET covers HEAD, which servers answer with the same handler.
type Pattern struct {
	spelling Route
	segments []string // "" stands for any one segment
	open     bool     // ends in "*"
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
	pattern := Pattern{spelling: spelling, open: open}
	for segment := range strings.FieldsFuncSeq(literal, func(r rune) bool { return r == '/' }) {
		switch {
		case isPlaceholder(segment):
			segment = ""
		case strings.ContainsAny(segment, "*{}") || segment[0] == ':':
			return Pattern{}, errors.New(`may use "{name}" for a whole segment and "*" as the last one, as in "/users/{id}/*"`)
		}
		pattern.segments = append(pattern.segments, segment)
	}
	return pattern, nil
}

func isPlaceholder(segment string) bool {
	name, opened := strings.CutPrefix(segment, "{")
	name, closed := strings.CutSuffix(name, "}")
	return opened && closed && !strings.ContainsAny(name, "{}*.")
}

// Matches reports whether the pattern covers the route.
func (p Pattern) Matches(r Route) bool {
	if r.path == "" || !p.coversMethod(r.method) {
		return false
	}
	rest := r.path[1:]
	for _, want := range p.segments {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		if segment == "" || (want != "" && want != segment) {
			return false
		}
	}
	return p.open || rest == ""
}

func (p Pattern) coversMethod(method string) bool {
	want := p.spelling.method
	return want == "" || want == method || (want == "GET" && method == "HEAD")
}
