package wire_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

func allowedAnswer() *wire.Answer {
	answer := &wire.Answer{
		Allowed: true, Account: "acme", Plan: "basic", Key: "production", Delay: 20, Degraded: true,
		Replayed: true, Reservation: "claim.signature", TTL: 60_000,
		At: time.UnixMilli(1_800_000_045_000),
		Rules: []wire.Standing{
			{Name: "burst", Limit: 150, Used: 1, Remaining: 149, ResetAfter: 20, Rate: 50, Window: 500 * time.Millisecond},
			{Name: "minute", Limit: 100, Used: 100, ResetAfter: 15_000, Rate: 100, Window: time.Minute},
		},
	}
	answer.Bind(answer.Rules[1])
	return answer
}

func TestAppendJSONAgreesWithEncodingJSON(t *testing.T) {
	refused := allowedAnswer()
	refused.Refuse(wire.RateLimited, "odd \"text\" <b>\n\x00é\xff")
	refused.RetryAfter, refused.Violated = 15_000, []string{"burst", "minute"}
	var bare wire.Answer
	bare.Refuse(wire.KeyMissing, "no key")

	for _, answer := range []*wire.Answer{allowedAnswer(), refused, &bare, {Allowed: true}} {
		want, err := json.Marshal(answer)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(answer.AppendJSON(nil)))
	}
}

func TestHeadersOfARefusal(t *testing.T) {
	answer := allowedAnswer()
	answer.Refuse(wire.RateLimited, "")
	answer.RetryAfter = 14_001
	header := http.Header{}
	answer.WriteHeaders(wire.HeaderMap(header))

	assert.Equal(t, http.Header{
		"Cache-Control":         {"no-store"},
		"Content-Type":          {"application/problem+json"},
		"Retry-After":           {"15"},
		"X-Ratelimit-Limit":     {"100"},
		"X-Ratelimit-Remaining": {"0"},
		"X-Ratelimit-Used":      {"100"},
		"X-Ratelimit-Reset":     {"1800000060"},
		"X-Ratelimit-Resource":  {"minute"},
		"Ratelimit":             {`"minute";r=0;t=15;a=0;w=15`},
		"Ratelimit-Policy":      {`"burst";q=100;w=1, "minute";q=100;w=60`},
		"X-Quotaline-Reason":    {"rate_limited"},
	}, header)
}

func TestAmounts(t *testing.T) {
	for text, want := range map[string]wire.Amount{
		"5": 5, "5.0": 5, "1e6": 1_000_000, "1000000000000": 1e12, "-3": -3,
		"1.5": -1, `"many"`: -1, `"5"`: -1, "true": -1, "1e999999999": -1, "1.0000000000000000001": -1,
	} {
		var check wire.Check
		require.NoError(t, wire.Decode([]byte(`{"cost":`+text+`}`), &check))
		assert.Equal(t, want, *check.Cost, text)
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"key": 5}`:      "key: must be a string",
		`{"peek": "yes"}`: "peek: must be true or false",
		`{"units": [1]}`:  "units: must be an object",
		`{"kye": "x"}`:    `unknown field "kye"`,
		`[]`:              "the body must be a JSON object",
		`{"key": `:        "the body is not valid JSON: unexpected EOF",
		`{} {}`:           "the body is not valid JSON: text follows the object",
	} {
		assert.EqualError(t, wire.Decode([]byte(body), new(wire.Check)), want, body)
	}
}
