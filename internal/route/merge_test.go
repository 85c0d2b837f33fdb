package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/route"
)

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ list, additions, want []string }{
		"concrete paths precede templated ones": {
			additions: []string{"/a/*", "/a/{x}", "/a/{x}.json", "/a/b.json", "/a", "/b"},
			want:      []string{"/a/b.json", "/a/{x}.json", "/a/{x}", "/a", "/a/*", "/b"},
		},
		"narrow methods precede wide ones": {
			additions: []string{"/a", "GET /a", "HEAD /a", "POST /a"},
			want:      []string{"HEAD /a", "GET /a", "POST /a", "/a"},
		},
		"an addition precedes the first pattern that would hide it": {
			list:      []string{"/z", "GET /users/{id}", "/*"},
			additions: []string{"GET /users/me", "POST /users/me"},
			want:      []string{"/z", "GET /users/me", "GET /users/{id}", "POST /users/me", "/*"},
		},
		"a concrete path of any method precedes a template of one, unless it would hide another": {
			list:      []string{"GET /a/{id}", "GET /b/{id}", "POST /b/me"},
			additions: []string{"/a/me", "/b/me"},
			want:      []string{"/a/me", "GET /a/{id}", "GET /b/{id}", "POST /b/me", "/b/me"},
		},
		"the list keeps its spelling and its order": {
			list:      []string{"/*", "GET /Users/{name}/", "GET /users/{other}"},
			additions: []string{"GET /users/{id}"},
			want:      []string{"/*", "GET /Users/{name}/", "GET /users/{other}"},
		},
	} {
		merged, err := route.Merge(c.list, c.additions)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, merged, name)
		again, err := route.Merge(merged, c.additions)
		require.NoError(t, err, name)
		assert.Equal(t, merged, again, name)
	}
}
