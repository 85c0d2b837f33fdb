package chaos_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

// Money is in millionths of a dollar.
const (
	cent   = 10_000
	dollar = 100 * cent
	// initialSpend is drawn from the spender's balance before the load starts. Like initialCount, it is
	// so high that the load cannot hide its loss.
	initialSpend = initialCount * cent
	// initialCredit is more than the spender spends in a run.
	initialCredit = 2 * initialSpend
)

// prepaidPlan charges one cent for each check.
const prepaidPlan = "{name: prepaid, prepaid: true, prices: [{each: $0.01}]}"

// These are the prepaid accounts of a fault's run.
const (
	// The spender is checked and credited throughout.
	spender = "spender"
	// The payer is credited only until the fault ends. A credit brings all the earlier ones to Redis, so
	// a later one would hide a loss.
	payer = "payer"
	// The balances of these two are used up just before a fault, or before a fault's second step.
	usedUpFirst, usedUpSecond = "used-up-first", "used-up-second"
)

// prepaidAccounts has ids that hash to the same cluster slot as acme's, so that a cluster's faults strike them too.
var prepaidAccounts = []struct {
	name string
	id   int
}{{spender, 23819}, {payer, 32858}, {usedUpFirst, 48221}, {usedUpSecond, 59260}}

// prepaid is the workload of the prepaid accounts.
type prepaid struct {
	load *load
	// usedUp holds the accounts whose balance is used up.
	usedUp                       atomic.Pointer[[]string]
	spenderCredits, payerCredits *credits
}

func spenderChecksPerSecond() int { return checksPerSecond() / 10 }

// startPrepaid creates the prepaid accounts, and starts their checks and credits.
func (fx *fixture) startPrepaid() {
	t, first := fx.t, fx.fleet()[0]
	for _, a := range prepaidAccounts {
		testenv.Execute(t, fx.databaseURL, fmt.Sprint("UPDATE installation SET last_id = ", a.id-1))
		first.Apply(t, fmt.Sprintf("plans: [%s]\naccounts: [%s]", prepaidPlan, account(a.name, "prepaid")))
		first.Credit(t, a.name, "initial", initialCredit)
	}
	// An instance that knows this account also knows that the others have credits.
	first.Apply(t, "accounts: ["+account("latest", "basic")+"]")
	for _, instance := range fx.fleet() {
		instance.AwaitKey(t, secretOf("latest"))
	}
	require.True(t, spend(first, spender, initialSpend).isConfirmed())

	p := &fx.prepaid
	p.usedUp.Store(new([]string{}))
	p.load = startLoad(2*spenderChecksPerSecond(), func(n int) (*harness.Instance, wire.Check) {
		usedUp, name := *p.usedUp.Load(), spender
		if n%2 == 1 && len(usedUp) > 0 {
			name = usedUp[n/2%len(usedUp)]
		}
		return inTurn(fx.fleet(), n), wire.Check{Key: secretOf(name)}
	})
	t.Cleanup(func() { p.load.stop() })
	p.spenderCredits, p.payerCredits = fx.startCredits(spender), fx.startCredits(payer)
}

// useUpBalance spends all of an account's balance on the first instance, so that no other has seen it
// used up. From then on, the load checks that account on every instance.
//
// A restore gives other instances a second to save their checkpoints. A slow machine may take longer,
// so a quick run waits for the checkpoint.
func (fx *fixture) useUpBalance(name string) {
	require.True(fx.t, spend(fx.fleet()[0], name, initialCredit).isConfirmed())
	query := "SELECT charged FROM quota_checkpoints JOIN accounts ON id = account_id WHERE name = '" + name + "'"
	harness.WaitUntil(fx.t, "the checkpoint", func() bool {
		return *full || slices.Contains(testenv.Query[int64](fx.t, fx.databaseURL, query), initialCredit)
	})
	fx.prepaid.usedUp.Store(new(append(slices.Clone(*fx.prepaid.usedUp.Load()), name)))
}

// spend sends a check that brings its own price.
func spend(instance *harness.Instance, account string, amount int64) sample {
	return sendCheck(instance, wire.Check{Key: secretOf(account), Units: units("spend", amount)})
}

// credits sends one account a credit of a dollar after another, and repeats each until it is acknowledged.
type credits struct {
	account    string
	stopAdding context.CancelFunc
	running    sync.WaitGroup
	attempts   atomic.Int64
	// acknowledged holds the ids, once running is done.
	acknowledged []string
}

func (fx *fixture) startCredits(account string) *credits {
	const interval = 200 * time.Millisecond
	t := fx.t
	adding, stopAdding := context.WithCancel(t.Context())
	c := &credits{account: account, stopAdding: stopAdding}
	c.running.Go(func() {
		for n := 0; pause(adding, interval); n++ {
			id := fmt.Sprint("payment-", n)
			retry(t, fx.fleet, inTurn(fx.fleet(), n), func(instance *harness.Instance) bool {
				_, err := instance.TryCredit(t.Context(), account, id, dollar)
				c.attempts.Add(1)
				return err == nil
			})
			c.acknowledged = append(c.acknowledged, id)
		}
	})
	t.Cleanup(func() { c.stop() })
	return c
}

// stop waits for the last credit to be acknowledged, and returns the ids of all.
func (c *credits) stop() []string {
	c.stopAdding()
	c.running.Wait()
	return c.acknowledged
}

// awaitCredit waits until the payer has sent a credit from now on, and has had an answer or an error.
func (fx *fixture) awaitCredit() {
	attempts := &fx.prepaid.payerCredits.attempts
	enough := attempts.Load() + 2 // One may be under way.
	harness.WaitUntil(fx.t, "a credit", func() bool { return attempts.Load() >= enough })
}

func (s sample) isUnavailable() bool {
	return !s.isUnanswered() && s.answer.Code == http.StatusServiceUnavailable && s.answer.Reason == wire.StoreUnavailable
}

func (s sample) isExhausted() bool {
	return !s.isUnanswered() && s.answer.Code == http.StatusTooManyRequests && s.answer.Reason == wire.BalanceExhausted
}
