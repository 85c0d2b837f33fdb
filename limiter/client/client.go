// Package client makes an HTTP client keep to rate limits: its own rules before
// it sends, and a server's word afterwards.
package client

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// ErrLimited is the error for a request that was not sent, because the pacing
// rules would hold it longer than the longest wait, or for ever.
var ErrLimited = errors.New("client: over the rate limit")

// Transport is an [http.RoundTripper] that is safe for concurrent use.
//
// After a Retry-After, or rate limit headers that say nothing remains, it holds
// all requests to that host until the time given. So use one for each credential.
//
// It retries a 429, which the server has not acted on. After a 502, 503, 504 or
// a broken connection it retries only an idempotent method, or a request with
// an Idempotency-Key header. A request with a body needs GetBody, which
// [http.NewRequest] sets for bodies in memory. Retries back off with jitter, and
// draw on a budget, so that they cannot multiply an outage's load. When it gives
// up, the caller gets the last response or error.
type Transport struct {
	base    http.RoundTripper
	retries int
	maxWait time.Duration
	pacer   *pacer // or nil
	budget  budget
	pauses  pauses
}

// Option configures a [Transport].
type Option func(*Transport)

// WithPacing makes every attempt wait until a check allows it. The check is
// request with the attempt's route, and with its host as the account if request
// has no subject. A concurrency slot is held until the response's body is
// closed. On a shared store, many processes keep one pace.
func WithPacing(limits *limiter.Limiter, request limiter.Request) Option {
	return func(t *Transport) { t.pacer = newPacer(limits, request) }
}

// WithRetries sets how often one request may be sent again: 4 by default.
func WithRetries(retries int) Option {
	return func(t *Transport) { t.retries = retries }
}

// WithRetryBudget bounds the retries of all requests together. The budget starts
// at burst and never passes it; a retry spends 1, and a new request earns share.
// The defaults are 100 and 0.1.
func WithRetryBudget(burst int, share float64) Option {
	return func(t *Transport) { t.budget.burst, t.budget.share = float64(burst), share }
}

// WithMaxWait sets the longest single wait: a minute by default. If a server asks
// for more, the caller gets its response and no request is held. If the pacing
// rules do, the error is [ErrLimited].
func WithMaxWait(wait time.Duration) Option {
	return func(t *Transport) { t.maxWait = wait }
}

// NewTransport returns a transport that sends through base, or through
// [http.DefaultTransport] if that is nil.
func NewTransport(base http.RoundTripper, options ...Option) *Transport {
	if base == nil {
		base = http.DefaultTransport
	}
	t := &Transport{base: base, retries: 4, maxWait: time.Minute, budget: budget{burst: 100, share: 0.1}}
	for _, option := range options {
		option(t)
	}
	return t
}

// RoundTrip implements [http.RoundTripper]. Every wait ends with the request's context.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.budget.earn()
	for attempt := 0; ; attempt++ {
		granted, err := t.awaitTurn(request)
		if err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // as a RoundTripper must
			}
			return nil, err
		}
		response, asked, err := t.send(request, granted)
		if attempt >= t.retries || asked > t.maxWait || !mayRetry(request, response) || !t.budget.spend() {
			return response, err
		}
		discard(response)
		if err := timing.Sleep(request.Context(), asked+backoff(attempt)); err != nil {
			return nil, err
		}
		if request, err = rewound(request); err != nil {
			return nil, err
		}
	}
}

// CloseIdleConnections passes [http.Client.CloseIdleConnections] on.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}

func (t *Transport) awaitTurn(request *http.Request) (turn, error) {
	if err := t.pauses.await(request.Context(), request.URL.Host); err != nil || t.pacer == nil {
		return turn{}, err
	}
	return t.pacer.await(request, t.maxWait)
}

// send makes one attempt, and returns how long the server asks to be left alone.
func (t *Transport) send(request *http.Request, granted turn) (_ *http.Response, asked time.Duration, _ error) {
	response, err := t.base.RoundTrip(request)
	if err != nil {
		granted.end()
		return nil, 0, err
	}
	if granted.release != nil {
		response.Body = releaseOnClose(response.Body, granted.release)
	}
	// Where the pacer agrees that nothing remains, it knows better than the headers
	// when something will: to the millisecond, and before the reset.
	asked = waitAskedBy(response)
	agreed := response.StatusCode < http.StatusBadRequest && asked <= granted.foreseen
	if asked > 0 && asked <= t.maxWait && !agreed {
		t.pauses.extend(request.URL.Host, asked)
	}
	return response, asked, nil
}

// discard reads a short body to its end, so that its connection is used again.
func discard(response *http.Response) {
	const longest = 64 << 10
	if response != nil {
		_, _ = io.CopyN(io.Discard, response.Body, longest)
		_ = response.Body.Close()
	}
}
