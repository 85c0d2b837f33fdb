// Package route matches requests against patterns such as "POST /links/{id}". Paths are normalized
// first, so that a client cannot evade a rule by writing the same path differently. The package also
// names the [Endpoint] under which a request is reported.
package route

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

const upperHex = "0123456789ABCDEF"

// Route is a request's method and path in canonical form. The zero Route is
// "no route" and matches no pattern.
type Route struct {
	method string
	path   string
	// ambiguousPath is the path as sent. It is empty unless servers disagree on its meaning.
	ambiguousPath string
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
// make no difference to the canonical form. See also [Route.AppendReadings].
func New(method, target string) (Route, error) {
	if strings.IndexFunc(method, isInvalidInMethod) >= 0 {
		return Route{}, errors.New(`must start with a method or a path, as in "POST /links"`)
	}
	target, _, _ = strings.Cut(target, "?")
	target, fragment, hasFragment := strings.Cut(target, "#")
	if !strings.HasPrefix(target, "/") {
		_, afterScheme, isURL := strings.Cut(target, "://")
		if !isURL && target != "*" {
			return Route{}, errors.New(`needs a path that starts with "/", as in "POST /links"`)
		}
		_, afterHost, _ := strings.Cut(afterScheme, "/")
		target = "/" + afterHost
	}
	unescaped := unescape(target, "/%")
	r := Route{method: strings.ToUpper(method), path: path.Clean(unescaped)}
	if hasFragment {
		r.ambiguousPath = target + "#" + fragment
	} else if isAmbiguous(unescaped) {
		r.ambiguousPath = target
	}
	return r, nil
}

// String returns the canonical form, such as "POST /links". The limiter hashes it into idempotency
// fingerprints that other releases compare, so a route's canonical form must not change.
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

func isInvalidInMethod(r rune) bool {
	return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && r != '-' && r != '_'
}

// unescape decodes percent-escapes, except that the characters in keep stay escaped, in upper-case hex.
// A "%" that starts no valid escape is treated as a literal "%", and so becomes "%25".
func unescape(escaped, keep string) string {
	if !strings.Contains(escaped, "%") {
		return escaped
	}
	var out strings.Builder
	out.Grow(len(escaped))
	for {
		plain, rest, found := strings.Cut(escaped, "%")
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		char := byte('%')
		if len(rest) >= 2 {
			if code, err := strconv.ParseUint(rest[:2], 16, 8); err == nil {
				char, rest = byte(code), rest[2:]
			}
		}
		if strings.IndexByte(keep, char) >= 0 {
			out.Write([]byte{'%', upperHex[char>>4], upperHex[char&0xF]})
		} else {
			out.WriteByte(char)
		}
		escaped = rest
	}
}
