package httplimit

import (
	"context"
	"maps"
	"sync"

	"github.com/quotaline/quotaline/limiter"
)

// Caller identifies who made a request. A field is empty if it does not apply, and all fields are empty
// if the request was let through unchecked.
type Caller struct {
	Account, Plan, Key string
	// ExternalID is the operator's own id for the account.
	ExternalID string
}

// CallerOf returns who made the request that has this context.
func CallerOf(ctx context.Context) Caller {
	if state, found := ctx.Value(requestStateKey{}).(*requestState); found {
		return state.caller
	}
	return Caller{}
}

// SetCost sets the final cost of the request that has this context, to be settled when its handler
// returns. It reports whether there is a reservation to settle. A request has one only if its check set
// Reserve or matched a concurrency rule.
func SetCost(ctx context.Context, cost int64) bool {
	return updateFinal(ctx, func(final *limiter.Final) { final.Cost = new(clampAmount(cost)) })
}

// SetUnits is [SetCost] for the final amount of a unit, such as "tokens".
func SetUnits(ctx context.Context, unit string, amount int64) bool {
	return updateFinal(ctx, func(final *limiter.Final) {
		if final.Units == nil {
			final.Units = map[string]int64{}
		}
		final.Units[unit] = clampAmount(amount)
	})
}

// clampAmount keeps an out-of-range amount from failing the settlement, which also frees the slots.
func clampAmount(amount int64) int64 {
	return min(max(amount, 0), limiter.MaxAmount)
}

type requestStateKey struct{}

// requestState is the state that the middleware shares with a handler and its goroutines.
type requestState struct {
	caller         Caller
	hasReservation bool

	mu    sync.Mutex
	final limiter.Final
}

func updateFinal(ctx context.Context, update func(*limiter.Final)) bool {
	state, found := ctx.Value(requestStateKey{}).(*requestState)
	if !found || !state.hasReservation {
		return false
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	update(&state.final)
	return true
}

func (s *requestState) finalAmounts() limiter.Final {
	s.mu.Lock()
	defer s.mu.Unlock()
	return limiter.Final{Cost: s.final.Cost, Units: maps.Clone(s.final.Units)}
}
