package httplimit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Check describes a request to a Quotaline server. The fields are those of POST /check. Route, IP and
// Origin default to those of the HTTP request.
type Check struct {
	// Key is a customer's secret. Account, ExternalID or Plan can identify the subject instead.
	Key, Account, Plan string
	ExternalID         string
	User               string
	IP                 netip.Addr
	Origin             string
	Route              string
	Cost               *int64
	Units              map[string]int64
	// Labels select rules and prices, as in {"model": "large"}. A key's own labels win.
	Labels map[string]string
	// Reserve lets the handler report the final cost.
	Reserve bool
}

// ByKey identifies a request by the key in X-API-Key, or else by its bearer token. Without either, the
// anonymous plan applies. Handlers should get the key's owner from [CallerOf] instead of reading the
// headers again.
func ByKey(r *http.Request) Check {
	key := r.Header.Get("X-API-Key")
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); key == "" && strings.EqualFold(scheme, "Bearer") {
		key = strings.TrimSpace(token)
	}
	return Check{Key: key}
}

// WithClient replaces the client that [Remote] uses. The default times out after two seconds.
func WithClient(client *http.Client) Option {
	return func(m *Middleware) { m.client = client }
}

// Remote returns middleware that checks requests with the Quotaline server at serverURL, using a check
// or admin token. The server's refusals are passed to the client unchanged, including the 401 for an
// unknown key. If nothing else authenticates requests, use [FailClosed].
func Remote(serverURL, token string, describe func(*http.Request) Check, options ...Option) (*Middleware, error) {
	base, err := url.Parse(serverURL)
	switch {
	case err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https"):
		return nil, errors.New("httplimit: the server URL must be an HTTP or HTTPS URL such as http://127.0.0.1:8080")
	case token == "":
		return nil, errors.New("httplimit: a check or admin token is required")
	}
	m := newMiddleware(options)
	s := &server{checkURL: base.JoinPath("check").String(), token: token, client: cmp.Or(m.client, &http.Client{
		Timeout:   2 * time.Second,
		Transport: &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute},
	})}
	m.check = func(ctx context.Context, r *http.Request) (*checkResult, error) {
		check := describe(r)
		check.Route = cmp.Or(check.Route, routeOf(r))
		check.IP = cmp.Or(check.IP, peerAddress(r))
		check.Origin = cmp.Or(check.Origin, r.Header.Get("Origin"))
		result, err := s.check(ctx, check.body())
		if err == nil && result.Reservation != "" {
			result.reservation = remoteReservation{s, result.Reservation}
		}
		return result, err
	}
	return m, nil
}

func (c *Check) body() wire.Check {
	body := wire.Check{
		Key: c.Key, Account: c.Account, ExternalID: c.ExternalID, Plan: c.Plan, User: c.User, Origin: c.Origin, Route: c.Route,
		Cost: (*wire.Amount)(c.Cost), Units: amountsOf(c.Units), Labels: c.Labels, Reserve: c.Reserve,
	}
	if c.IP.IsValid() {
		body.IP = c.IP.String()
	}
	return body
}

func amountsOf(units map[string]int64) map[string]wire.UnitAmount {
	amounts := make(map[string]wire.UnitAmount, len(units))
	for unit, amount := range units {
		amounts[unit] = wire.UnitAmount{Amount: wire.Amount(amount)}
	}
	return amounts
}

type server struct {
	checkURL, token string
	client          *http.Client
}

// check posts a check. A server of version 0.1.0 rejects the origin field, so the check is then repeated without it.
func (s *server) check(ctx context.Context, body wire.Check) (*checkResult, error) {
	result, err := s.post(ctx, "", body)
	if err == nil && !result.Allowed && result.Detail == `unknown field "origin"` {
		body.Origin = ""
		return s.post(ctx, "", body)
	}
	return result, err
}

// post sends a body to a path below /check. A refusal is a result, but a rejected token is an error.
func (s *server) post(ctx context.Context, path string, body any) (*checkResult, error) {
	text, _ := json.Marshal(body)       // cannot fail for the bodies of package wire
	if len(text) > wire.MaxCheckBytes { // the server might disconnect, which would look like an outage
		result := new(checkResult)
		result.Refuse(wire.BadRequest, "the request's path or credentials are too long")
		return result, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.checkURL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	if path != "" { // settle and extend are idempotent, so let net/http retry on a stale connection
		request.Header["Idempotency-Key"] = nil
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readResult(response)
}

func readResult(response *http.Response) (*checkResult, error) {
	const maxResponseBytes = 1 << 20
	text, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return nil, err
	}
	result := &checkResult{header: http.Header{}}
	switch err := json.Unmarshal(text, &result.Answer); {
	case err != nil || result.StatusCode() != response.StatusCode || (!result.Allowed && (result.Problem == nil || result.Reason == "")):
		return nil, fmt.Errorf("the response (%s) is not from a Quotaline server", response.Status)
	case !result.Allowed && result.Reason == wire.TokenInvalid:
		return nil, errors.New("the server rejected the token; it must be a check or admin token")
	}
	for name, values := range response.Header {
		if strings.Contains(name, "Ratelimit") {
			result.header[name] = values
		}
	}
	return result, nil
}

type remoteReservation struct {
	server *server
	signed string
}

func (r remoteReservation) extend(ctx context.Context, ttl time.Duration) error {
	return errorUnlessAllowed(r.server.post(ctx, "/extend", wire.Extend{Reservation: r.signed, TTL: new(wire.Amount(ttl.Milliseconds()))}))
}

func (r remoteReservation) settle(ctx context.Context, final limiter.Final) error {
	body := wire.Settle{Reservation: r.signed, Cost: (*wire.Amount)(final.Cost), Units: amountsOf(final.Units)}
	return errorUnlessAllowed(r.server.post(ctx, "/settle", body))
}

func errorUnlessAllowed(result *checkResult, err error) error {
	if err == nil && !result.Allowed {
		return errors.New(result.Detail)
	}
	return err
}
