package release_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// The OpenAPI document of v0.1.0 leaves out /check, the probes, pages, metrics, CSV
// and webhooks, so these are compared by giving both builds the same session.
func TestRoutesAnswerAlike(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		released := runSession(t, r.serve(t, harness.NewStores(t)), nil)
		current := runSession(t, serve(t, harness.Binary(), harness.NewStores(t)), released.pages)
		assertCompatible(t, r, released.observed.changesIn(current.observed))
	})
}

var (
	// variableField matches the fields that differ between runs or are prose. Only their types are compared.
	variableField = regexp.MustCompile(`(_ms|_at|\.(id|timestamp|reservation|detail|summary))$`)
	// variableHeader matches the headers that count seconds, and seconds matches the numbers in
	// them.
	variableHeader = regexp.MustCompile(`^(Ratelimit|X-Ratelimit-Reset|Retry-After)$`)
	seconds        = regexp.MustCompile(`(^|;[tw]=)\d+`)
	// transportHeader matches the headers that the HTTP server sets by itself.
	transportHeader = regexp.MustCompile(`^(Date|Content-Length|Connection)$`)
)

func (s snapshot) addResponse(t *testing.T, name string, answer response) {
	t.Helper()
	s[name+": status"] = strconv.Itoa(answer.status)
	for header, values := range answer.header {
		value := strings.Join(values, "\n")
		if variableHeader.MatchString(header) {
			value = seconds.ReplaceAllString(value, "${1}N")
		}
		if !transportHeader.MatchString(header) {
			s[name+": header "+header] = value
		}
	}
	if len(answer.body) > 0 && strings.Contains(answer.header.Get("Content-Type"), "json") {
		s.addBody(t, name+": body", answer.body)
	} else {
		s[name+": body"] = string(answer.body)
	}
}

func (s snapshot) addBody(t *testing.T, name string, body []byte) {
	t.Helper()
	fields := snapshot{}
	fields.addDocument(name, harness.Decode[any](t, body))
	for path, value := range fields {
		if variableField.MatchString(path) {
			value, _, _ = strings.Cut(value, " ")
		}
		s[path] = value
	}
}

// addColumns adds the headings of a CSV file by position, so that new ones may only follow them.
func (s snapshot) addColumns(t *testing.T, name string, file []byte) {
	t.Helper()
	headings, err := csv.NewReader(bytes.NewReader(file)).Read()
	require.NoError(t, err)
	for i, heading := range headings {
		s[fmt.Sprintf("%s: column %d", name, i+1)] = heading
	}
}

var (
	metricType   = regexp.MustCompile(`(?m)^# TYPE (quotaline_\w+) (\w+)$`)
	metricSeries = regexp.MustCompile(`(?m)^(quotaline_\w+)\{(.*)\} `)
	metricLabel  = regexp.MustCompile(`(\w+)="`)
)

func (s snapshot) addMetrics(exposition string) {
	for _, metric := range metricType.FindAllStringSubmatch(exposition, -1) {
		s["metric "+metric[1]] = metric[2]
	}
	for _, series := range metricSeries.FindAllStringSubmatch(exposition, -1) {
		for _, label := range metricLabel.FindAllStringSubmatch(series[2], -1) {
			s["metric "+series[1]+": label "+label[1]] = ""
		}
	}
}

func TestABreakOfARouteIsDetected(t *testing.T) {
	t.Parallel()
	r := firstRelease
	released := runSession(t, r.serve(t, harness.NewStores(t)), nil)

	broken := r.serve(t, harness.NewStores(t))
	broken.URL = startBreakingProxy(t, broken.URL)
	changes := released.observed.changesIn(runSession(t, broken, released.pages).observed)

	for _, want := range []string{
		"a gateway's check: header X-Ratelimit-Used: removed",
		"a gateway's check: body.remaining: removed",
		`a check by account: body.rules[0].used: changed`, // since its cost was lost
		`nginx, without a key: status: changed from "403" to "401"`,
		"GET /readyz: body.postgres: removed",
		"page /console/audit: changed",
		"metric quotaline_fleet_size: removed",
		"metric quotaline_decisions_total: label outcome: removed",
		"GET /billing?format=csv: column 2: changed",
	} {
		assertDetected(t, want, changes)
	}
}

// startBreakingProxy returns the URL of a proxy that makes a server look like an incompatible
// build.
func startBreakingProxy(t *testing.T, serverURL string) string {
	t.Helper()
	target, err := url.Parse(serverURL)
	require.NoError(t, err)
	paths := strings.NewReplacer("/console/audit", "/console/gone", "/check/nginx", "/check")
	requests := strings.NewReplacer(`"cost": 7`, `"cost": 1`)
	answers := strings.NewReplacer(`"remaining"`, `"left"`, `"postgres"`, `"database"`, "fleet_size", "instances",
		`outcome="`, `result="`, "account,display_name", "account,id,display_name")
	rewrite := func(body io.Reader, replacer *strings.Replacer) io.ReadCloser {
		text, _ := io.ReadAll(body) // a truncated body makes the session fail
		return io.NopCloser(strings.NewReader(replacer.Replace(string(text))))
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(proxied *httputil.ProxyRequest) {
			request := proxied.Out
			request.Header = proxied.In.Header.Clone() // with the X-Forwarded ones
			request.URL.Scheme, request.URL.Host, request.URL.Path = target.Scheme, target.Host, paths.Replace(request.URL.Path)
			request.Header.Del("Accept-Encoding")
			if request.Body != nil {
				request.Body = rewrite(request.Body, requests)
			}
		},
		ModifyResponse: func(answer *http.Response) error {
			defer answer.Body.Close()
			answer.Body = rewrite(answer.Body, answers)
			answer.Header.Del("Content-Length")
			answer.Header.Del("X-Ratelimit-Used")
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
