package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	accountLimit, keyLimit   = 150, 90
	clients, checksPerClient = 8, 20
)

var historiesTable = table{columns: []string{"Histories", "Run", "Operations", "Refused", "Linearizable"}}

// usage is what an account and its two keys have used.
type usage struct {
	account int64
	keys    [2]int64
}

// step charges a key, or refunds it if the cost is negative.
type step struct {
	key  int
	cost int64
}

// sequentialModel describes what a single process would answer, taking one step at a time.
var sequentialModel = porcupine.Model{
	Init: func() any { return usage{} },
	Step: func(state, input, output any) (bool, any) {
		after, step, answer := state.(usage), input.(step), output.(*harness.CheckResponse)
		after.account += step.cost
		after.keys[step.key] += step.cost
		switch {
		case step.cost < 0:
			return true, after
		case after.account > accountLimit || after.keys[step.key] > keyLimit:
			return !answer.Allowed, state
		}
		return answer.Allowed && answer.Rules[0].Used == after.account && answer.Rules[1].Used == after.keys[step.key], after
	},
}

func TestHistories(t *testing.T) {
	parallelUnlessFull(t)
	fleet := harness.NewStores(t).Serve().StartMany(t, 4)
	for _, kind := range []struct {
		name, title, consistency string
		refunds                  bool
	}{
		{name: "checks", title: "Checks", consistency: "exact"},
		{name: "refunds", title: "Checks and refunds", consistency: "exact", refunds: true},
		{name: "divided", title: "Checks, `divided`", consistency: "divided"}, // shows that the model detects violations
	} {
		t.Run(kind.name, func(t *testing.T) {
			var operations, refused, linearizable int
			runs := fullOrQuick(50, 3)
			for run := range runs {
				name := fmt.Sprint(kind.name, run)
				fleet[0].Apply(t, fmt.Sprintf(`
plans:
  - name: %[1]s
    rules:
      - {name: account, limit: %[2]d, window: month}
      - {name: key, limit: %[3]d, window: %[4]s, algorithm: fixed_window, consistency: %[5]s}
accounts: [%[6]s]`, kind.name, accountLimit, keyLimit, harness.LongWindow(), kind.consistency, account(name, kind.name, "other")))

				history := recordHistory(t, fleet, [2]string{secretOf(name), secretOf(name + "-other")}, kind.refunds)
				operations += len(history)
				if isLinearizable(t, sequentialModel, history) {
					linearizable++
				}
				for _, operation := range history {
					if operation.Output.(*harness.CheckResponse).Code == http.StatusTooManyRequests {
						refused++
					}
				}
			}
			historiesTable.add(kind.title, runs, operations, refused, linearizable)
			assert.Positive(t, refused)
			assert.Equal(t, kind.consistency == "exact", linearizable == runs, "%d of %d are linearizable", linearizable, runs)
		})
	}
	t.Run("balance", func(t *testing.T) { testBalanceHistories(t, fleet) })
}

func isLinearizable(t *testing.T, model porcupine.Model, history []porcupine.Operation) bool {
	t.Helper()
	result := porcupine.CheckOperationsTimeout(model, history, harness.HangTimeout)
	require.NotEqual(t, porcupine.Unknown, result)
	return result == porcupine.Ok
}

// recordHistory has several clients spend two keys at once, each check on any instance.
func recordHistory(t *testing.T, fleet []*harness.Instance, keys [2]string, refunds bool) (history []porcupine.Operation) {
	t.Helper()
	for _, instance := range fleet {
		instance.AwaitKey(t, keys[0])
	}
	began := time.Now()
	done := make(chan porcupine.Operation, 2*clients*checksPerClient)
	perform := func(s step, path string, body any) (*harness.CheckResponse, error) {
		call := time.Since(began)
		answer, err := fleet[rand.IntN(len(fleet))].TryPost(t.Context(), path, body)
		if err == nil && answer.Code != http.StatusOK && answer.Code != http.StatusTooManyRequests {
			err = fmt.Errorf("%s answered %+v", path, answer.Problem)
		}
		done <- porcupine.Operation{Input: s, Call: int64(call), Output: answer, Return: int64(time.Since(began))}
		return answer, err
	}

	var running errgroup.Group
	for client := range clients {
		running.Go(func() error {
			for n := range checksPerClient {
				s := step{key: rand.IntN(len(keys)), cost: 1 + rand.Int64N(5)}
				check := wire.Check{Key: keys[s.key], Cost: new(wire.Amount(s.cost))}
				if refunds { // a cached refusal may miss a refund, but idempotent checks bypass that cache
					check.Reserve = true
					check.IdempotencyKey = fmt.Sprint(client, "-", n)
				}
				answer, err := perform(s, "/check", check)
				if err == nil && refunds && answer.Allowed && n%2 == 0 {
					_, err = perform(step{s.key, -s.cost}, "/check/settle", wire.Settle{Reservation: answer.Reservation, Cost: new(wire.Amount)})
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, running.Wait())
	close(done)
	for operation := range done {
		history = append(history, operation)
	}
	return history
}
