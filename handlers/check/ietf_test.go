package check_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPolicyKeepsItsRateInWholeSeconds(t *testing.T) {
	q := start(t, "name: a, limit: 5, window: 100ms", "name: b, limit: 1, window: 300ms", "name: c, limit: 6, window: 1500ms",
		"name: d, limit: 1000000000000, window: 366d")
	assert.Equal(t, `"a";q=50;w=1, "b";q=3;w=1, "c";q=8;w=2, "d";q=1000000000000;w=31622400`,
		q.Check(byFirstKey).Header.Get("RateLimit-Policy"))
}

func TestTheDraftsHeadersNeverCallTokensRequests(t *testing.T) {
	q := start(t, "name: tokens, limit: 100000, window: 1m, counts: tokens, algorithm: fixed_window",
		"name: calls, limit: 10, window: 1h, routes: [/chat], algorithm: fixed_window")
	check := func(route, tokens string) http.Header {
		return q.Check(with(`"route": "` + route + `", "units": {"tokens": ` + tokens + `}`)).Expect(http.StatusOK).Header
	}

	both := check("/chat", "60000")
	assert.Equal(t, "40000", both.Get("X-RateLimit-Remaining"))
	assert.Equal(t, `"calls";q=10;w=3600`, both.Get("RateLimit-Policy"))
	assert.Equal(t, `"calls";r=9;t=3600;a=9;w=3600`, both.Get("RateLimit"))

	onlyTokens := check("/other", "1")
	assert.Equal(t, []string{""}, onlyTokens.Values("RateLimit-Policy"))
	assert.Equal(t, []string{""}, onlyTokens.Values("RateLimit"))

	assert.Equal(t, `"tokens";r=0;t=60;a=0;w=60`, check("/chat", "39999").Get("RateLimit"))
}
