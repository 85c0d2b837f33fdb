package httplimit

import (
	"context"
	"maps"
	"sync"

	"github.com/quotaline/quotaline/limiter"
)

// Caller names who made a request. A field is empty where there is none, and
// all are for a request that went ahead unchecked.
type Caller struct {
	Account, Plan, Key string
}

// CallerOf returns who made the request that has this context.
func CallerOf(ctx context.Context) Caller {
	if admitted, found := ctx.Value(admissionKey{}).(*admission); found {
		return admitted.caller
	}
	return Caller{}
}

// SetCost gives the final cost of the request that has this context, to be
// settled when its handler returns. It reports whether there is a reservation to
// settle, which takes a check with Reserve or a concurrency rule.
func SetCost(ctx context.Context, cost int64) bool {
	return report(ctx, func(final *limiter.Final) { final.Cost = new(bounded(cost)) })
}

// SetUnits is [SetCost] for the final amount of a unit, such as "tokens".
func SetUnits(ctx context.Context, unit string, amount int64) bool {
	return report(ctx, func(final *limiter.Final) {
		if final.Units == nil {
			final.Units = map[string]int64{}
		}
		final.Units[unit] = bounded(amount)
	})
}

// bounded keeps a wild amount from failing the settlement, which also frees the slots.
func bounded(amount int64) int64 {
	return min(max(amount, 0), limiter.MaxAmount)
}

type admissionKey struct{}

// admission is what the middleware shares with a handler and its goroutines.
type admission struct {
	caller  Caller
	settles bool

	mu    sync.Mutex
	final limiter.Final
}

func report(ctx context.Context, change func(*limiter.Final)) bool {
	admitted, found := ctx.Value(admissionKey{}).(*admission)
	if !found || !admitted.settles {
		return false
	}
	admitted.mu.Lock()
	defer admitted.mu.Unlock()
	change(&admitted.final)
	return true
}

func (a *admission) reported() limiter.Final {
	a.mu.Lock()
	defer a.mu.Unlock()
	return limiter.Final{Cost: a.final.Cost, Units: maps.Clone(a.final.Units)}
}
