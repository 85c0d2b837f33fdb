package chaos_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// shopper is the account whose checks have costs, units, reservations and idempotency keys.
const shopper = "shopper"

// amounts are the figures that a bill charges for.
type amounts struct{ checks, cost, tokens int64 }

func (a amounts) plus(b amounts) amounts {
	return amounts{a.checks + b.checks, a.cost + b.cost, a.tokens + b.tokens}
}

func (a amounts) isWithin(most amounts) bool {
	return a.checks <= most.checks && a.cost <= most.cost && a.tokens <= most.tokens
}

// observed is what an account's callers saw.
type observed struct {
	// attempts holds every check that was sent, including retries.
	attempts []sample
	// least and most bound what the account may be charged. They differ by the checks whose fate
	// their callers cannot know.
	least, most amounts
}

// add records a check by its last attempt. The amounts differ if it was a reservation.
func (o *observed) add(last sample, reserved, settled amounts) {
	switch {
	case last.isConfirmed():
		o.least, o.most = o.least.plus(settled), o.most.plus(settled)
	case last.allowed(), last.isUnanswered():
		o.most = o.most.plus(amounts{1, max(reserved.cost, settled.cost), max(reserved.tokens, settled.tokens)})
	}
}

func (s sample) isConfirmed() bool { return s.allowed() && !s.degraded() }

// orders is the shopper's workload. An order is a check, its retries and its settlement.
type orders struct {
	t          *testing.T
	fleet      func() []*harness.Instance
	stopAdding context.CancelFunc
	running    sync.WaitGroup

	mu       sync.Mutex
	observed observed
}

// startOrders starts one order for every twenty checks of the main load.
func startOrders(t *testing.T, fleet func() []*harness.Instance) *orders {
	adding, stopAdding := context.WithCancel(t.Context())
	o := &orders{t: t, fleet: fleet, stopAdding: stopAdding}
	o.running.Go(func() {
		for n := 0; pause(adding, 20*time.Second/time.Duration(checksPerSecond())); n++ {
			o.running.Go(func() { o.place(n) })
		}
	})
	t.Cleanup(func() { o.stop() })
	return o
}

// stop lets the running orders finish, and returns what they all saw.
func (o *orders) stop() observed {
	o.stopAdding()
	o.running.Wait()
	return o.observed
}

// place sends the nth order. Half of the orders reserve, and half of either kind have an
// idempotency key, with which they are retried until Redis answers.
func (o *orders) place(n int) {
	reserved := amounts{1, int64(2 + n%5), int64(100 + n%7)}
	check := wire.Check{Key: secretOf(shopper), Route: large.Route, Cost: new(wire.Amount(reserved.cost)), Units: units("tokens", reserved.tokens)}
	settled := reserved
	if n%2 == 0 {
		// An expired reservation would keep its estimate, so this one outlasts the test.
		check.Reserve, check.TTL = true, new(wire.Amount(time.Hour.Milliseconds()))
		settled.cost, settled.tokens = reserved.cost-2, reserved.tokens+30 // Each settlement both refunds and charges.
	}
	if n%4 < 2 {
		check.IdempotencyKey = fmt.Sprint("order-", n)
	}

	var attempts []sample
	instance := retry(o.t, o.fleet, inTurn(o.fleet(), n), func(instance *harness.Instance) bool {
		attempts = append(attempts, sendCheck(instance, check))
		return check.IdempotencyKey == "" || attempts[len(attempts)-1].isConfirmed()
	})
	last := attempts[len(attempts)-1]
	if check.Reserve && last.allowed() {
		settle := wire.Settle{Reservation: last.answer.Reservation, Cost: new(wire.Amount(settled.cost)), Units: units("tokens", settled.tokens)}
		// Only its own instance knows a degraded reservation.
		retry(o.t, o.fleet, instance, func(instance *harness.Instance) bool {
			answer, err := instance.TryPost(o.t.Context(), "/check/settle", settle)
			return err == nil && answer.Code == http.StatusOK
		})
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	o.observed.attempts = append(o.observed.attempts, attempts...)
	o.observed.add(last, reserved, settled)
}

func units(name string, amount int64) map[string]wire.UnitAmount {
	return map[string]wire.UnitAmount{name: {Amount: wire.Amount(amount)}}
}

// inTurn returns the instance that gets the nth request.
func inTurn(fleet []*harness.Instance, n int) *harness.Instance {
	return fleet[n%len(fleet)]
}

// retry calls try with the first instance, and then with each in turn. It returns the one that succeeded.
func retry(t *testing.T, fleet func() []*harness.Instance, first *harness.Instance, try func(*harness.Instance) bool) *harness.Instance {
	const retryInterval = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), harness.HangTimeout)
	defer cancel()
	instance := first
	for n := 0; !try(instance); n++ {
		if !pause(ctx, retryInterval) {
			if t.Context().Err() == nil {
				t.Error("gave up retrying")
			}
			break
		}
		instance = inTurn(fleet(), n)
	}
	return instance
}

// pause waits for a duration, and reports whether ctx lasted that long.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
