package route

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// A normalizer is the sequence of rewrites that a proxy or server applies to a path before routing.
type normalizer []func(path string) string

// proxies are the ways in which a proxy may rewrite a path that it passes on.
var proxies = []normalizer{
	{},                             // Caddy, Envoy
	{path.Clean},                   // Traefik
	{decodeDelimiters, path.Clean}, // nginx, when proxy_pass has a path
}

// servers are the ways in which common servers normalize the path that they receive.
var servers = []normalizer{
	{},                            // Express, Rails
	{decodeDelimiters},            // gin, Flask, Django
	{path.Clean},                  // ASP.NET Core
	{stripParameters},             // Spring WebFlux
	{stripParameters, path.Clean}, // Tomcat, Jetty
	{stripParameters, decodeDelimiters, path.Clean},                       // Tomcat or Jetty, set to decode %2F
	{stripParameters, decodeDelimiters, backslashesToSlashes, path.Clean}, // Tomcat, set to allow backslashes too
	{decodeDelimiters, path.Clean},                                        // nginx
	{decodeDelimiters, stripParameters, path.Clean},                       // older servlet containers
	{decodeDelimiters, stripParameters, backslashesToSlashes, path.Clean}, // the same, on Windows
	{decodeDelimiters, backslashesToSlashes, path.Clean},                  // IIS
	{backslashesToSlashes, removeDotSegments},                             // JavaScript's URL, appended to an origin
	{backslashesToSlashes, dropHost, removeDotSegments},                   // JavaScript's URL, resolved against an origin
}

// AppendReadings appends the request's readings: the distinct routes that common servers, alone or
// behind a proxy, may resolve it to. Servers disagree on %2F, backslashes, ";" parameters, dot segments,
// "#" and a leading "//", so a limit has to hold for every reading. A path with none of these has a single
// reading, which needs no allocation.
func (r Route) AppendReadings(readings []Route) []Route {
	readings = append(readings, Route{method: r.method, path: r.path})
	if r.ambiguousPath == "" {
		return readings
	}
	sent := []string{unescape(r.ambiguousPath, `/%;\`)}
	if beforeFragment, _, found := strings.Cut(r.ambiguousPath, "#"); found { // Go's server takes "#" as part of the path.
		sent = append(sent, unescape(beforeFragment, `/%;\`))
	}
	for _, reading := range normalizeAll(servers, normalizeAll(proxies, sent)) {
		other := Route{method: r.method, path: dropEmptySegments(unescape(reading, "/%"))}
		if !slices.Contains(readings, other) {
			readings = append(readings, other)
		}
	}
	return readings
}

// normalizeAll applies every normalizer to every path and returns the distinct results.
func normalizeAll(normalizers []normalizer, paths []string) (results []string) {
	for _, steps := range normalizers {
		for _, result := range paths {
			for _, step := range steps {
				result = step(result)
			}
			if !slices.Contains(results, result) {
				results = append(results, result)
			}
		}
	}
	return results
}

// isAmbiguous reports whether servers may disagree on an unescaped path.
func isAmbiguous(path string) bool {
	for i := range len(path) {
		switch rest := path[i:]; rest[0] {
		case ';', '\\':
			return true
		case '%':
			if strings.HasPrefix(rest, "%2F") {
				return true
			}
		case '.':
			if segment, _, _ := strings.Cut(rest[:min(len(rest), 3)], "/"); path[i-1] == '/' && isDotSegment(segment) {
				return true
			}
		}
	}
	return strings.HasPrefix(path, "//")
}

func isDotSegment(segment string) bool {
	return segment == "." || segment == ".."
}

func dropEmptySegments(path string) string {
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	return cmp.Or(strings.TrimSuffix(path, "/"), "/")
}

func decodeDelimiters(path string) string {
	return unescape(path, "%")
}

func backslashesToSlashes(path string) string {
	return strings.ReplaceAll(path, `\`, "/")
}

// stripParameters cuts each segment at its first ";", as in "/login;jsessionid=1".
func stripParameters(path string) string {
	if !strings.Contains(path, ";") {
		return path
	}
	var out strings.Builder
	out.Grow(len(path))
	for segment := range strings.SplitSeq(path[1:], "/") {
		name, _, _ := strings.Cut(segment, ";")
		out.WriteByte('/')
		out.WriteString(name)
	}
	return out.String()
}

// dropHost treats "//host/login" as a URL without a scheme, and returns "/login".
func dropHost(path string) string {
	if !strings.HasPrefix(path, "//") {
		return path
	}
	_, afterHost, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	return "/" + afterHost
}

// removeDotSegments resolves "." and ".." as RFC 3986 does. Unlike [path.Clean],
// it lets ".." remove an empty segment, so "/a//../b" is "/a/b".
func removeDotSegments(path string) string {
	var out []byte
	for segment := range strings.SplitSeq(path[1:], "/") {
		switch segment {
		case ".":
		case "..":
			out = out[:max(bytes.LastIndexByte(out, '/'), 0)]
		default:
			out = append(append(out, '/'), segment...)
		}
	}
	return cmp.Or(string(out), "/")
}
