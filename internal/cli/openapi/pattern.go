package openapi

import (
	"errors"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

var (
	// templatePattern matches "{name}". It allows one level of nested braces, as in "{id:[0-9]{4}}".
	templatePattern = regexp.MustCompile(`\{(?:[^{}]|\{[^{}]*\})*\}`)
	// colonParameter matches the "/:name" of Express and Rails.
	colonParameter = regexp.MustCompile(`/:(\w+)`)
	// greedyTemplate matches what several frameworks write for the rest of a path: "path+", "+path",
	// "*path", "path*", "path...", "path:.*", "path:.+" and "path:path".
	greedyTemplate = regexp.MustCompile(`^[+*][^:=]*$|^[^:=]*([+*]|\.\.\.)$|:\s*(\.[*+]|path)$`)
)

// toPattern returns the route pattern of an operation. The error says why there is none.
func toPattern(method, base, path string) (string, error) {
	path = strings.TrimSpace(path)
	base = strings.Trim(base, "/ ")
	if base != "" {
		path = base + "/" + strings.TrimPrefix(path, "/")
	}
	path = templatePattern.ReplaceAllStringFunc("/"+strings.TrimPrefix(path, "/"), convertTemplate)
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	path = colonParameter.ReplaceAllString(path, "/{$1}")
	if len(path) > 1 {
		path = strings.TrimSuffix(path, "/")
	}
	if prefix, endsInWildcard := strings.CutSuffix(path, "/**"); endsInWildcard {
		path = prefix + "/*"
	}
	if strings.Contains(strings.TrimSuffix(path, "/*"), "*") {
		return "", errors.New("a wildcard, or a parameter that spans segments, must be the whole last segment")
	}
	pattern := method + " " + strings.ReplaceAll(path, " ", "%20")
	err := model.CleanEndpoint(&pattern)
	return pattern, err
}

// convertTemplate rewrites a template as a placeholder, or as "*" if it may span segments.
func convertTemplate(template string) string {
	inner := strings.TrimSpace(template[1 : len(template)-1])
	name := inner
	if end := strings.IndexAny(inner, ":="); end >= 0 {
		name = inner[:end]
	}
	placeholder := "{" + strings.NewReplacer(".", "_", " ", "_").Replace(strings.Trim(name, "{}? ")) + "}"

	switch shape, hasShape := strings.CutPrefix(inner[len(name):], "="); {
	case strings.HasPrefix(inner, "?"), strings.HasPrefix(inner, "#"): // a query or fragment of RFC 6570
		return "?"
	case hasShape: // gRPC's "{name=shelves/*/books/**}"
		return strings.NewReplacer("**", "*", "*", placeholder).Replace(shape)
	case greedyTemplate.MatchString(inner):
		return "*"
	}
	return placeholder
}

// sortsLast replaces the characters that start a placeholder or a wildcard with bytes that UTF-8 never uses.
var sortsLast = strings.NewReplacer("{", "\xfe", "*", "\xff")

// comparePatterns orders patterns by path. Where two overlap, the one whose literal segment comes
// earlier is first, as in most routers.
func comparePatterns(a, b string) int {
	return strings.Compare(sortKey(a), sortKey(b))
}

func sortKey(pattern string) string {
	path := pattern[strings.IndexByte(pattern, '/'):]
	return sortsLast.Replace(templatePattern.ReplaceAllString(strings.ToLower(path), "{"))
}
