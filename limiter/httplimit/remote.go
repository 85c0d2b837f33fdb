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

// Check describes a request to a Quotaline server. The fields are those of
// POST /check; a Route or IP left out is the request's own.
type Check struct {
	// Key is a customer's secret. Account or Plan can name the subject instead.
	Key, Account, Plan string
	User               string
	IP                 netip.Addr
	Route              string
	Cost               *int64
	Units              map[string]int64
	// Reserve lets the handler report the final cost.
	Reserve bool
}

// ByKey describes a request by the key in X-API-Key, or else by its bearer
// token. Without either, the anonymous plan applies. Learn whose key it was
// from [CallerOf], not by reading the headers again.
func ByKey(r *http.Request) Check {
	key := r.Header.Get("X-API-Key")
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); key == "" && strings.EqualFold(scheme, "Bearer") {
		key = strings.TrimSpace(token)
	}
	return Check{Key: key}
}

// WithClient replaces the client with which [Remote] calls the server. The
// default gives up after two seconds.
func WithClient(client *http.Client) Option {
	return func(m *Middleware) { m.client = client }
}

// Remote returns middleware that asks the Quotaline server at a URL, with a
// check or admin token. The server's refusals reach the client as they are, the
// 401 for an unknown key among them. If nothing else authenticates, use [FailClosed].
func Remote(serverURL, token string, describe func(*http.Request) Check, options ...Option) (*Middleware, error) {
	base, err := url.Parse(serverURL)
	switch {
	case err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https"):
		return nil, errors.New("httplimit: write the server's URL as http://127.0.0.1:8080")
	case token == "":
		return nil, errors.New("httplimit: a check or admin token is required")
	}
	m := newMiddleware(options)
	s := &server{checkURL: base.JoinPath("check").String(), token: token, client: cmp.Or(m.client, &http.Client{
		Timeout:   2 * time.Second,
		Transport: &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute},
	})}
	m.decide = func(ctx context.Context, r *http.Request) (*verdict, error) {
		check := describe(r)
		check.Route, check.IP = cmp.Or(check.Route, routeOf(r)), cmp.Or(check.IP, peerOf(r))
		v, err := call(ctx, s, "", check.body())
		if err == nil && v.Reservation != "" {
			v.reservation = remoteReservation{s, v.Reservation}
		}
		return v, err
	}
	return m, nil
}

func (c *Check) body() wire.Check {
	body := wire.Check{
		Key: c.Key, Account: c.Account, Plan: c.Plan, User: c.User, Route: c.Route,
		Cost: (*wire.Amount)(c.Cost), Units: amountsOf(c.Units), Reserve: c.Reserve,
	}
	if c.IP.IsValid() {
		body.IP = c.IP.String()
	}
	return body
}

func amountsOf(units map[string]int64) map[string]wire.Amount {
	amounts := make(map[string]wire.Amount, len(units))
	for unit, amount := range units {
		amounts[unit] = wire.Amount(amount)
	}
	return amounts
}

type server struct {
	checkURL, token string
	client          *http.Client
}

// call posts to a path below /check. A refusal is no error, unless it is of the token.
func call[Body wire.Check | wire.Settle | wire.Extend](ctx context.Context, s *server, path string, body Body) (*verdict, error) {
	text, _ := json.Marshal(body)       // cannot fail for these types
	if len(text) > wire.MaxCheckBytes { // the server might hang up, which would pass for an outage
		v := new(verdict)
		v.Refuse(wire.BadRequest, "the request's path or credentials are too long")
		return v, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.checkURL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	if path != "" { // safe to repeat, so net/http may do that on a stale connection
		request.Header["Idempotency-Key"] = nil
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readVerdict(response)
}

func readVerdict(response *http.Response) (*verdict, error) {
	const longest = 1 << 20
	text, err := io.ReadAll(io.LimitReader(response.Body, longest))
	if err != nil {
		return nil, err
	}
	v := &verdict{header: http.Header{}}
	switch err := json.Unmarshal(text, &v.Answer); {
	case err != nil || v.StatusCode() != response.StatusCode || (!v.Allowed && (v.Problem == nil || v.Reason == "")):
		return nil, fmt.Errorf("the answer (%s) is not Quotaline's", response.Status)
	case !v.Allowed && v.Reason == wire.TokenInvalid:
		return nil, errors.New("the server refuses the token; it must be a check or admin token")
	}
	for name, values := range response.Header {
		if strings.Contains(name, "Ratelimit") {
			v.header[name] = values
		}
	}
	return v, nil
}

type remoteReservation struct {
	server *server
	signed string
}

func (r remoteReservation) extend(ctx context.Context, ttl time.Duration) error {
	return refusalOf(call(ctx, r.server, "/extend", wire.Extend{Reservation: r.signed, TTL: new(wire.Amount(ttl.Milliseconds()))}))
}

func (r remoteReservation) settle(ctx context.Context, final limiter.Final) error {
	body := wire.Settle{Reservation: r.signed, Cost: (*wire.Amount)(final.Cost), Units: amountsOf(final.Units)}
	return refusalOf(call(ctx, r.server, "/settle", body))
}

func refusalOf(v *verdict, err error) error {
	if err == nil && !v.Allowed {
		return errors.New(v.Detail)
	}
	return err
}
