// Package route matches requests against patterns such as "POST /links/{id}"
// by what they mean, not by how they are spelled.
package route

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

// Route is a request's method and path in canonical form. The zero Route is
// "no route" and matches no pattern.
type Route struct {
	method string
	path   string
}

// Parse reads "METHOD /path" or "/path". Blank text is the zero Route.
func Parse(text string) (Route, error) {
	method, target := splitMethod(text)
	if method == "" && target == "" {
		return Route{}, nil
	}
	return New(method, target)
}

// New builds the route of a request. The target is a path or an absolute URL;
// its query, dot segments, repeated and trailing slashes and percent-encoding
// make no difference.
func New(method, target string) (Route, error) {
	if strings.IndexFunc(method, notInMethod) >= 0 {
		return Route{}, errors.New(`must start with a method or a path, as in "POST /links"`)
	}
	target, _, _ = strings.Cut(target, "?")
	target, _, _ = strings.Cut(target, "#")
	if !strings.HasPrefix(target, "/") {
		_, afterScheme, isURL := strings.Cut(target, "://")
		if !isURL && target != "*" {
			return Route{}, errors.New(`needs a path that starts with "/", as in "POST /links"`)
		}
		_, afterHost, _ := strings.Cut(afterScheme, "/")
		target = "/" + afterHost
	}
	return Route{method: strings.ToUpper(method), path: path.Clean(unescape(target))}, nil
}

// Decoded returns the route as servers read it that take %2F for a slash.
// Servers disagree on this, so a limit has to hold under both readings.
func (r Route) Decoded() Route {
	if strings.Contains(r.path, "%2F") {
		r.path = path.Clean(strings.ReplaceAll(r.path, "%2F", "/"))
	}
	return r
}

// String returns the canonical spelling.
func (r Route) String() string {
	return strings.TrimPrefix(r.method+" "+r.path, " ")
}

func splitMethod(text string) (method, target string) {
	text = strings.TrimSpace(text)
	gap := strings.IndexAny(text, " \t")
	if gap < 0 || text[0] == '/' {
		return "", text
	}
	return text[:gap], strings.TrimSpace(text[gap:])
}

func notInMethod(r rune) bool {
	return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && r != '-' && r != '_'
}

// unescape decodes every escape except those of "/" and "%", which would
// change the path's structure. A stray "%" stands for itself.
func unescape(escaped string) string {
	if !strings.Contains(escaped, "%") {
		return escaped
	}
	var out strings.Builder
	for i := 0; i < len(escaped); i++ {
		char, wasEscaped := escaped[i], false
		if char == '%' && i+2 < len(escaped) {
			if code, err := strconv.ParseUint(escaped[i+1:i+3], 16, 8); err == nil {
				char, wasEscaped = byte(code), true
				i += 2
			}
		}
		switch {
		case char == '%':
			out.WriteString("%25")
		case char == '/' && wasEscaped:
			out.WriteString("%2F")
		default:
			out.WriteByte(char)
		}
	}
	return out.String()
}
