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
	passingFaults     = []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
)

// mayRetry reports whether another attempt is safe and could end differently.
// The response is nil if none came.
func mayRetry(request *http.Request, response *http.Response) bool {
	switch {
	case request.Context().Err() != nil, hasBody(request) && request.GetBody == nil:
		return false
	case response != nil && response.StatusCode == http.StatusTooManyRequests:
		return response.Header.Get(wire.HeaderReason) != string(wire.CostExceedsLimit)
	case response != nil && !slices.Contains(passingFaults, response.StatusCode):
		return false
	}
	// The server may have acted on it.
	return slices.Contains(idempotentMethods, request.Method) || request.Header.Get("Idempotency-Key") != ""
}

func hasBody(request *http.Request) bool {
	return request.Body != nil && request.Body != http.NoBody
}

// rewound returns a copy of a request that has been sent, to send again.
func rewound(request *http.Request) (_ *http.Request, err error) {
	again := request.Clone(request.Context())
	if hasBody(request) {
		again.Body, err = request.GetBody()
	}
	return again, err
}

// backoff is random, so that clients refused together do not return together.
// Its ceiling starts at 200 ms and doubles up to 12.8 s.
func backoff(attempt int) time.Duration {
	const first, doublings = 200 * time.Millisecond, 6
	return rand.N(first << min(attempt, doublings))
}

// budget keeps retries to a share of all requests.
type budget struct {
	burst, share float64

	mu    sync.Mutex
	spent float64
}

func (b *budget) earn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent = max(b.spent-b.share, 0)
}

func (b *budget) spend() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent+1 > b.burst {
		return false
	}
	b.spent++
	return true
}
