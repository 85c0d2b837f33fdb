package check_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const differentialConfig = `
plans:
  - name: basic
    costs: [{route: "POST /links", cost: 3}]
    rules:
      - {name: minute, limit: 40, window: 1m}
      - {name: links, limit: 5, window: 1m, routes: ["POST /links"], counts: requests}
      - {name: tokens, limit: 5000, window: 1m, counts: tokens}
      - {name: monthly, limit: 1000000000, window: month, per: key}
  - {name: edge, anonymous: true, rules: [{name: flood, limit: 3, window: 1m, per: ip}]}
accounts:
  - {name: acme, plan: basic, keys: [{name: first, secret: ` + firstKey + `}, {name: second, secret: ` + secondKey + `}]}
  - {name: late, plan: basic, suspended: true}`

// generator generates requests from a seed. They are valid HTTP, but may be invalid checks.
type generator struct {
	*rand.Rand
	reservations []string
}

func (g generator) pick(choices ...string) string {
	return choices[g.IntN(len(choices))]
}

func (g generator) check() string {
	return g.pick(
		byFirstKey, bySecondKey, with(fmt.Sprintf(`"cost": %d`, g.IntN(12))), with(`"route": "POST /links"`), with(`"peek": true`),
		with(fmt.Sprintf(`"units": {"tokens": %d}`, g.IntN(2000))), with(fmt.Sprintf(`"idempotency_key": "%d"`, g.IntN(5))),
		with(`"reserve": true`), with(`"cost": 1900`), `{"account": "late"}`, `{"ip": "198.51.100.7"}`, `{"kye": 1}`, `7`,
	)
}

func (g generator) trusted() (target, body string, headers []string) {
	headers = []string{g.pick(withToken, withToken, withToken, withToken, withToken, "Authorization: Bearer wrong")}
	reservation := `{"reservation": "` + g.pick(g.reservations...) + `"`
	switch g.IntN(10) {
	case 0:
		return "/check/settle", reservation + fmt.Sprintf(`, "cost": %d}`, g.IntN(9)), headers
	case 1:
		return "/check/extend", reservation + "}", headers
	case 2:
		return "/check/batch", batchOf(slices.Repeat([]string{g.check(), g.check()}, g.IntN(8))...), headers
	case 3:
		return "/check", g.pick("", "{", byFirstKey+strings.Repeat(" ", 9000), byFirstKey+strings.Repeat(" ", wire.MaxCheckBytes)), headers
	}
	return g.pick("/check", "/check/", "/check?cost=0"), g.check(), headers
}

func (g generator) forwarded() (target, body string, headers []string) {
	for _, choices := range [][]string{
		{withKey, withKey, "x-api-key:" + secondKey + " ", "X-API-KEY: unknown", "Authorization: bearer " + firstKey, "X-API-Key:", ""},
		{"", "", "", "", "", withKey, "Authorization: Bearer " + secondKey},
		{"X-Forwarded-Method: POST\r\nX-Forwarded-Uri: /links?a=b", "x-forwarded-uri: /a%2F..%2Flinks", "X-Forwarded-Uri: /é", "X-Forwarded-Method: PUT", ""},
		{"X-Forwarded-For: 203.0.113.1", "X-Forwarded-For: 203.0.113.2\r\nX-Forwarded-For: 127.0.0.2", "X-Forwarded-For: [2001:db8::1]:80, 127.0.0.3", ""},
		{"", "", "Content-Type: multipart/form-data; boundary=x", "Accept-Encoding: gzip", "Cookie: " + strings.Repeat("c", 9000)},
	} {
		if header := g.pick(choices...); header != "" {
			headers = append(headers, header)
		}
	}
	return g.pick(
		"/check", "/check", "/check?", "/check/", "/check/nginx", "/check/ip/edge", "/check/ip/EDGE/nginx", "/check/ip/basic", "/check/ip/",
		"/check/envoy/links", "/check/envoy//a/../%6Cinks?x=%zz", "/check/envoy/a%2F..%2Flinks", "/check/envoy/links#x", "/check/envoy/../../healthz",
		"/check/ip/edge/envoy/", "/check/other", "/check/settle", "/check//nginx", "http://q/check/nginx?a", "/healthz",
	), g.pick("", "", "", "a body"), headers
}

// request returns a random request. A connection's last request may be of a kind that closes it.
func (g generator) request(last bool) (method, text string) {
	method, makeRest := http.MethodPost, g.trusted
	if g.IntN(2) == 0 {
		method, makeRest = g.pick("GET", "GET", "GET", "GET", "HEAD", "POST", "DELETE", "PROPFIND"), g.forwarded
	}
	target, body, headers := makeRest()
	if target == "/healthz" && method != http.MethodHead {
		method = http.MethodGet // gin's 405 has a different body
	}
	version := "HTTP/1.1"
	switch ending := g.IntN(4); {
	case last && ending == 0:
		headers = append(headers, "Connection: close")
	case last && ending == 1 && body != "":
		headers = append(headers, "Expect: 100-continue")
	case last && ending == 2:
		version = "HTTP/1.0"
	}

	switch {
	case body != "" && version == "HTTP/1.1" && g.IntN(4) == 0:
		headers = append(headers, "Transfer-Encoding: chunked")
		var chunks strings.Builder
		// Reservations differ in length, which must not change how far the generator advances.
		for _, chunk := range split(rand.New(rand.NewPCG(g.Uint64(), 0)), body) {
			fmt.Fprintf(&chunks, "%x\r\n%s\r\n", len(chunk), chunk)
		}
		body = chunks.String() + "0\r\n" + g.pick("", "X-Api-Key: a trailer is no header\r\n") + "\r\n"
	case body != "" || g.IntN(2) == 0:
		headers = append(headers, fmt.Sprint("Content-Length: ", len(body)))
	}
	if method == http.MethodPost {
		body += g.pick("", "", "\r\n")
	}
	return method, fmt.Sprintf("%s %s %s\r\n%s\r\n\r\n%s", method, target, version, strings.Join(append(headers, "Host: q"), "\r\n"), body)
}

// split cuts text into parts of random lengths.
func split(random *rand.Rand, text string) (parts []string) {
	for text != "" {
		length := min(1+random.IntN(1<<random.IntN(14)), len(text))
		parts, text = append(parts, text[:length]), text[length:]
	}
	return parts
}

// signed matches a reservation, whose ID and signature differ between installations.
var signed = regexp.MustCompile(`"reservation":"[^"]+"`)

// replay returns the requests that a seed makes, and their answers.
func replay(t *testing.T, q *apptest.Instance, seed uint64) (requests []string, answers []rawAnswer) {
	t.Helper()
	q.Clock.Advance(2 * time.Minute)
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), reservations: []string{"forged"}}
	for range 2 {
		g.reservations = append(g.reservations, q.Check(with(`"reserve": true, "cost": 4`)).Expect(http.StatusOK).Answer().Reservation)
	}
	for connection := range uint64(5) {
		var methods, texts []string
		for left := 1 + g.IntN(20); left > 0; left-- {
			method, text := g.request(left == 1)
			methods, texts = append(methods, method), append(texts, text)
		}
		parts := split(rand.New(rand.NewPCG(seed, 1+connection)), strings.Join(texts, ""))
		requests, answers = append(requests, texts...), append(answers, pipeline(t, checkURL(q), parts, methods)...)
	}
	for i := range answers {
		if answer := &answers[i]; signed.MatchString(answer.Body) {
			answer.Body = signed.ReplaceAllString(answer.Body, `"reservation":""`)
			answer.Header.Del("Content-Length")
		}
	}
	return requests, answers
}

func TestBothPortsAnswerAndChargeAlike(t *testing.T) {
	if *useCheckPort {
		t.Skip("the run on the main port compares the two ports")
	}
	t.Parallel()
	trust := func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"127.0.0.0/8"} }
	onMain, onCheck := apptest.Start(t, differentialConfig, trust), apptest.Start(t, differentialConfig, trust, apptest.WithCheckPort)

	statuses := map[int]bool{}
	for seed := range uint64(30) {
		requests, want := replay(t, onMain, seed)
		_, got := replay(t, onCheck, seed)
		for i := range want {
			require.Equal(t, want[i], got[i], "seed %d, request %d:\n%.600s", seed, i, requests[i])
			statuses[want[i].Status] = true
		}
	}
	for _, status := range []int{200, 400, 401, 403, 404, 405, 410, 413, 429} {
		assert.True(t, statuses[status], "no request got %d", status)
	}
	assert.JSONEq(t, onMain.API("GET /billing", "").Expect(http.StatusOK).Body, onCheck.API("GET /billing", "").Body)
	for _, route := range []string{"GET /accounts/acme/keys/first/usage", "GET /accounts/acme/keys/second/usage", "GET /plans/edge/usage"} {
		assert.Equal(t, chargesIn(onMain.API(route, "")), chargesIn(onCheck.API(route, "")), route)
	}
}

// chargesIn leaves out the sample of refusals, which depends on when usage was flushed.
func chargesIn(usage apptest.Response) map[string]json.RawMessage {
	fields := apptest.Decode[map[string]json.RawMessage](usage.Expect(http.StatusOK))
	delete(fields, "latest_refusals")
	return fields
}
