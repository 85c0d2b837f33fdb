// Package client makes an HTTP client respect rate limits. It can pace requests by local rules before
// sending them, and it obeys the rate limit headers in responses.
package client

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// ErrLimited is returned for a request that was not sent, because the pacing rules would delay it by
// more than the maximum wait or would never allow it.
var ErrLimited = errors.New("client: over the rate limit")

// Transport is an [http.RoundTripper] that is safe for concurrent use.
//
// After a Retry-After, or rate limit headers that show an exhausted limit, it delays all requests to
// that host until the given time. Use a separate Transport for each credential.
//
// It retries after a 429, since the server has not processed the request. After a 502, 503, 504 or a
// broken connection it retries only if the method is idempotent or there is an Idempotency-Key header.
// A request with a body needs GetBody, which [http.NewRequest] sets for in-memory bodies. Retries back
// off with jitter and are limited by a budget, so that they cannot multiply the load during an outage.
// When the Transport gives up, the caller gets the last response or error.
type Transport struct {
	base    http.RoundTripper
	retries int
	maxWait time.Duration
	pacer   *pacer // nil without WithPacing
	budget  retryBudget
	pauses  hostPauses
}

// Option configures a [Transport].
type Option func(*Transport)

// WithPacing makes every attempt wait until limits allows it. Each check is a copy of request with the
// attempt's route. If request has no subject, the attempt's host is used as the account. A concurrency
// slot is held until the response body is closed. Processes that share a store are paced together.
func WithPacing(limits *limiter.Limiter, request limiter.Request) Option {
	return func(t *Transport) { t.pacer = &pacer{limits: limits, template: request, freed: make(chan struct{})} }
}

// WithRetries sets the maximum number of retries of one request. The default is 4.
func WithRetries(retries int) Option {
	return func(t *Transport) { t.retries = retries }
}

// WithRetryBudget limits the retries of all requests together with a token bucket. The bucket starts
// full at burst tokens, a retry takes one, and each new request adds share. The defaults are 100 and
// 0.1.
func WithRetryBudget(burst int, share float64) Option {
	return func(t *Transport) { t.budget.burst, t.budget.share = float64(burst), share }
}

// WithMaxWait sets the longest single wait. The default is one minute. If a server asks for a longer
// wait, the caller gets its response and later requests are not delayed. If the pacing rules require a
// longer wait, the error is [ErrLimited].
func WithMaxWait(wait time.Duration) Option {
	return func(t *Transport) { t.maxWait = wait }
}

// NewTransport returns a Transport that wraps base, or [http.DefaultTransport] if base is nil.
func NewTransport(base http.RoundTripper, options ...Option) *Transport {
	if base == nil {
		base = http.DefaultTransport
	}
	t := &Transport{base: base, retries: 4, maxWait: time.Minute, budget: retryBudget{burst: 100, share: 0.1}}
	for _, option := range options {
		option(t)
	}
	return t
}

// RoundTrip implements [http.RoundTripper]. It stops waiting when the request's context is done.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.budget.deposit()
	for attempt := 0; ; attempt++ {
		granted, err := t.waitForPermit(request)
		if err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // a RoundTripper must always close the body
			}
			return nil, err
		}
		response, serverWait, err := t.send(request, granted)
		if attempt >= t.retries || serverWait > t.maxWait || !canRetry(request, response) || !t.budget.tryWithdraw() {
			return response, err
		}
		discard(response)
		if err := timing.Sleep(request.Context(), serverWait+backoff(attempt)); err != nil {
			return nil, err
		}
		if request, err = cloneForRetry(request); err != nil {
			return nil, err
		}
	}
}

// CloseIdleConnections closes the idle connections of the underlying transport.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}

func (t *Transport) waitForPermit(request *http.Request) (permit, error) {
	if err := t.pauses.wait(request.Context(), request.URL.Host); err != nil || t.pacer == nil {
		return permit{}, err
	}
	return t.pacer.wait(request, t.maxWait)
}

// send makes one attempt, and also returns how long the server asks the client to wait.
func (t *Transport) send(request *http.Request, granted permit) (_ *http.Response, serverWait time.Duration, _ error) {
	response, err := t.base.RoundTrip(request)
	if err != nil {
		granted.releaseSlots()
		return nil, 0, err
	}
	if granted.release != nil {
		response.Body = releaseOnClose(response.Body, granted.release)
	}
	// If the pacer also found the limit exhausted, the host is not paused. The pacer knows to the
	// millisecond when the next request is allowed, which may be well before the reset.
	serverWait = requestedWait(response)
	pacerAgrees := response.StatusCode < http.StatusBadRequest && serverWait <= granted.expectedWait
	if serverWait > 0 && serverWait <= t.maxWait && !pacerAgrees {
		t.pauses.extend(request.URL.Host, serverWait)
	}
	return response, serverWait, nil
}

// discard drains a short body before closing it, so that the connection can be reused.
func discard(response *http.Response) {
	const maxDrainBytes = 64 << 10
	if response != nil {
		_, _ = io.CopyN(io.Discard, response.Body, maxDrainBytes)
		_ = response.Body.Close()
	}
}
