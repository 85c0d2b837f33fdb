package chaos_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// creditAmounts holds the amount of each credit that a history may send, by its id. There are so few
// that most are repeated, and they cover about half of the checks.
var creditAmounts = []int64{20 * cent, 15 * cent, -10 * cent, 25 * cent, 10 * cent, -15 * cent, 30 * cent, 20 * cent, -5 * cent, 15 * cent, 25 * cent, 10 * cent}

// balanceState is all that a single process would keep of a balance.
type balanceState struct {
	granted, spent int64
	// credited has a bit for each of creditAmounts.
	credited uint
}

// balanceStep is an operation together with its answer.
type balanceStep interface {
	// apply reports whether a single process in that state would have given the answer, and returns its next state.
	apply(balanceState) (bool, balanceState)
}

type (
	checkStep struct {
		amount int64
		sample
	}
	settleStep struct{ reserved, final int64 }
	creditStep struct {
		id    int
		added bool
	}
	readStep harness.Balance
)

func (c checkStep) apply(s balanceState) (bool, balanceState) {
	if c.isUnavailable() { // The first credit is stored, but has not reached Redis.
		return s.credited == 0, s
	}
	isRight := c.isExhausted()
	if left := s.granted - s.spent; left > 0 && c.amount <= left {
		isRight = c.isConfirmed()
		s.spent += c.amount
	}
	want := wire.Standing{Name: "account:balance", Limit: max(s.granted, 0), Used: s.spent, Remaining: max(s.granted-s.spent, 0)}
	return isRight && slices.Equal(c.answer.Rules, []wire.Standing{want}), s
}

func (c settleStep) apply(s balanceState) (bool, balanceState) {
	s.spent += c.final - c.reserved
	return true, s
}

func (c creditStep) apply(s balanceState) (bool, balanceState) {
	isNew := s.credited&(1<<c.id) == 0
	if isNew {
		s.credited |= 1 << c.id
		s.granted += creditAmounts[c.id]
	}
	return c.added == isNew, s
}

func (r readStep) apply(s balanceState) (bool, balanceState) {
	if r.Degraded { // As for a check's 503.
		return s.credited == 0, s
	}
	return r == readStep{Granted: s.granted, Spent: s.spent, Balance: s.granted - s.spent}, s
}

var balanceModel = porcupine.Model{
	Init: func() any { return balanceState{} },
	Step: func(state, input, _ any) (bool, any) { return input.(balanceStep).apply(state.(balanceState)) },
}

// forgeries each return a step that no correct balance could answer after the last read of a history.
var forgeries = []func(last readStep) balanceStep{
	func(last readStep) balanceStep { // A check's charge is lost.
		return readStep{Granted: last.Granted, Spent: last.Spent - cent, Balance: last.Balance + cent}
	},
	func(readStep) balanceStep { return creditStep{id: 0, added: true} }, // A repeat is credited again.
	func(readStep) balanceStep { return readStep{} },                     // A read is stale.
}

// testBalanceHistories checks each history as it was recorded, and then with a forged last step.
func testBalanceHistories(t *testing.T, fleet []*harness.Instance) {
	var operations, refused, linearizable, linearizableIfForged int
	runs := fullOrQuick(50, len(forgeries))
	for run := range runs {
		name := fmt.Sprint("balance", run)
		fleet[0].Apply(t, fmt.Sprintf("plans: [%s]\naccounts: [%s]", prepaidPlan, account(name, "prepaid")))
		for _, instance := range fleet {
			harness.WaitUntil(t, "the key to arrive", func() bool { return spend(instance, name, cent).isExhausted() })
		}
		history := (&balanceRecorder{t: t, fleet: fleet, account: name, began: time.Now()}).record()
		operations += len(history)
		for _, operation := range history {
			if check, ok := operation.Input.(checkStep); ok && check.isExhausted() {
				refused++
			}
		}
		if isLinearizable(t, balanceModel, history) {
			linearizable++
		}

		last := history[len(history)-1]
		forged := porcupine.Operation{Input: forgeries[run%len(forgeries)](last.Input.(readStep)), Call: last.Return + 1, Return: last.Return + 2}
		if isLinearizable(t, balanceModel, append(history, forged)) {
			linearizableIfForged++
		}
	}
	historiesTable.add("A balance", runs, operations, refused, linearizable)
	historiesTable.add("The same, with a forged answer", runs, operations+runs, refused, linearizableIfForged)
	assert.Positive(t, refused)
	assert.Equal(t, runs, linearizable)
	assert.Zero(t, linearizableIfForged)
}

// balanceRecorder records one account's history.
type balanceRecorder struct {
	t       *testing.T
	fleet   []*harness.Instance
	account string
	began   time.Time

	mu      sync.Mutex
	history []porcupine.Operation
}

// record has several clients use the balance at once, from before its first credit. The history ends
// with the credit 0 and then a read.
func (r *balanceRecorder) record() []porcupine.Operation {
	var running errgroup.Group
	for range clients {
		running.Go(func() (err error) {
			for n := 0; n < checksPerClient && err == nil; n++ {
				switch rand.IntN(6) {
				case 0:
					err = r.credit(rand.IntN(len(creditAmounts)))
				case 1:
					err = r.read()
				default:
					err = r.check(cent*rand.Int64N(6), n%2 == 0)
				}
			}
			return err
		})
	}
	require.NoError(r.t, running.Wait())
	require.NoError(r.t, r.credit(0))
	require.NoError(r.t, r.read())
	return r.history
}

// perform adds an operation on any instance to the history.
func (r *balanceRecorder) perform(operation func(*harness.Instance) (balanceStep, error)) error {
	call := time.Since(r.began)
	step, err := operation(r.fleet[rand.IntN(len(r.fleet))])
	returned := time.Since(r.began)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{Input: step, Call: int64(call), Return: int64(returned)})
	return err
}

func (r *balanceRecorder) credit(id int) error {
	return r.perform(func(instance *harness.Instance) (balanceStep, error) {
		added, err := instance.TryCredit(r.t.Context(), r.account, fmt.Sprint(id), creditAmounts[id])
		return creditStep{id, added}, err
	})
}

func (r *balanceRecorder) read() error {
	return r.perform(func(instance *harness.Instance) (balanceStep, error) {
		status, body, err := instance.TryCall(r.t.Context(), http.MethodGet, "/api/v1/accounts/"+r.account+"/balance", "")
		if err != nil {
			return nil, err
		} else if status != http.StatusOK {
			return nil, fmt.Errorf("a read was answered %d: %s", status, body)
		}
		var read readStep
		err = json.Unmarshal(body, &read)
		return read, err
	})
}

// check settles a reservation at once, for more or less than it reserved.
func (r *balanceRecorder) check(amount int64, reserve bool) error {
	var checked sample
	err := r.perform(func(instance *harness.Instance) (balanceStep, error) {
		checked = sendCheck(instance, wire.Check{Key: secretOf(r.account), Units: units("spend", amount), Reserve: reserve})
		return checkStep{amount, checked}, checked.err
	})
	if !reserve || !checked.allowed() {
		return err
	}
	return r.perform(func(instance *harness.Instance) (balanceStep, error) {
		final := cent * rand.Int64N(9)
		answer, err := instance.TryPost(r.t.Context(), "/check/settle", wire.Settle{Reservation: checked.answer.Reservation, Units: units("spend", final)})
		if err == nil && (answer.Code != http.StatusOK || answer.Replayed) {
			err = fmt.Errorf("a settlement was answered %+v", answer)
		}
		return settleStep{amount, final}, err
	})
}
