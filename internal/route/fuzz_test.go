package route_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/route"
)

func FuzzRoute(f *testing.F) {
	for _, seed := range []string{"POST /links", "get //a/../b/%2e/?x#y", "/a%2fb%25%zz", "https://example.com", "* /users/{id}/*", "OPTIONS *", `/a;b/..;\c`, "/v{n}.{m}"} {
		f.Add(seed)
	}
	everything, _ := route.ParsePattern("/*")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := route.Parse(text)
		if err != nil || parsed == (route.Route{}) {
			return
		}
		for _, evasion := range []string{"//", "/./", "/../"} {
			require.NotContains(t, parsed.String(), evasion)
		}
		for _, reading := range parsed.AppendReadings(nil) {
			require.NotContains(t, reading.String(), "//")
			require.True(t, everything.Matches(reading))
		}
		if pattern, err := route.ParsePattern(text); err == nil && !strings.HasSuffix(parsed.String(), "/*") {
			require.True(t, pattern.Matches(parsed), "a pattern matches its own text")
		}
	})
}
