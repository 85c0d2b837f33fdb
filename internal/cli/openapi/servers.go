package openapi

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// maxURLBytes keeps each operation from copying a URL of any length. It exceeds the limit of a pattern, so a
// truncated base path is still rejected as too long.
const maxURLBytes = 2000

// hostPattern matches a host, but not the first segment of a relative URL, such as "v1.0". It also matches
// the "." of "./".
var hostPattern = regexp.MustCompile(`^localhost$|[:{]|\.[A-Za-z]*$|^\d+(\.\d+){3}$`)

func shortURL(node yamltree.Node) string {
	return model.Shorten(strings.TrimSpace(node.Value), maxURLBytes)
}

// basePath returns the path of the first of a list of servers, or the inherited one if there is none.
func (r *reader) basePath(list yamltree.Node, inherited string) string {
	if r.options.BasePath != "" {
		return r.options.BasePath
	}
	servers := r.items(list)
	if len(servers) == 0 {
		return inherited
	}
	base := pathOfURL(r.serverURL(servers[0]))
	for _, server := range servers[1:] {
		if other := pathOfURL(r.serverURL(server)); other != base {
			r.warn(server, "servers", fmt.Sprintf(
				"only the first server's base path, %.100q, is used; for this one's, import again with --base-path %.100q", base, other))
			break
		}
	}
	return base
}

// serverURL returns a server's URL with its variables at their defaults. A variable without a default
// stays, and so becomes a placeholder.
func (r *reader) serverURL(server yamltree.Node) string {
	if server.Kind == yamltree.Scalar {
		return shortURL(server)
	}
	variables := r.field(server, "variables")
	url := templatePattern.ReplaceAllStringFunc(shortURL(r.field(server, "url")), func(template string) string {
		value := r.field(r.field(variables, strings.Trim(template, "{}")), "default")
		if value.Kind == yamltree.Null {
			return template
		}
		return shortURL(value)
	})
	return model.Shorten(url, maxURLBytes)
}

// pathOfURL returns the path of a URL, which may be relative or lack its scheme.
func pathOfURL(url string) string {
	url = strings.TrimSpace(url)
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	first, rest, _ := strings.Cut(url, "/")
	hasScheme := first == "" || strings.HasSuffix(first, ":")
	switch {
	case hasScheme && strings.HasPrefix(rest, "/"):
		_, url, _ = strings.Cut(rest[1:], "/")
	case hostPattern.MatchString(first):
		url = rest
	}
	return "/" + strings.Trim(url, "/")
}
