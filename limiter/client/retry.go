package client

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
)

var (
	idempotentMethods = []string{"", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete}
	transientStatuses = []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
)

// canRetry reports whether another attempt is safe and could have a different result. The response is
// nil if the attempt failed without one.
func canRetry(request *http.Request, response *http.Response) bool {
	switch {
	case request.Context().Err() != nil, hasBody(request) && request.GetBody == nil:
		return false
	case response != nil && response.StatusCode == http.StatusTooManyRequests:
		reason := wire.Reason(response.Header.Get(wire.HeaderReason))
		return reason != wire.CostExceedsLimit && reason != wire.BalanceExhausted
	case response != nil && !slices.Contains(transientStatuses, response.StatusCode):
		return false
	}
	// The server may already have processed the request.
	return slices.Contains(idempotentMethods, request.Method) || request.Header.Get("Idempotency-Key") != ""
}

func hasBody(request *http.Request) bool {
	return request.Body != nil && request.Body != http.NoBody
}

// cloneForRetry copies a request that has been sent, and gives the copy a fresh body.
func cloneForRetry(request *http.Request) (_ *http.Request, err error) {
	clone := request.Clone(request.Context())
	if hasBody(request) {
		clone.Body, err = request.GetBody()
	}
	return clone, err
}

// backoff returns a random delay, so that clients refused together do not retry together. The upper
// bound starts at 200 ms and doubles with each attempt up to 12.8 s.
func backoff(attempt int) time.Duration {
	const initial, maxDoublings = 200 * time.Millisecond, 6
	return rand.N(initial << min(attempt, maxDoublings))
}

// retryBudget limits retries to a share of all requests.
type retryBudget struct {
	burst, share float64

	mu    sync.Mutex
	spent float64
}

func (b *retryBudget) deposit() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent = max(b.spent-b.share, 0)
}

func (b *retryBudget) tryWithdraw() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent+1 > b.burst {
		return false
	}
	b.spent++
	return true
}
