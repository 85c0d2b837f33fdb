package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const (
	// prepaidFields follows a plan's list of rules.
	prepaidFields = `    prepaid: true
    prices:
      - {when: {model: large}, per_million: {input_tokens: $3, output_tokens: $15}}
      - {when: {model: small}, per_million: {input_tokens: $0.25, output_tokens: $1.25}}
`
	noRules = "      []\n"
	// modelRules never run out.
	modelRules = `      - {name: tokens, counts: output_tokens, window: 1m, per: account, by: model, limit: 1000000000, limits: {small: 2000000000}}
      - {name: cap, counts: spend, window: month, limit: $1000000}
`
	// largeFoldCycle is how often the usage of this many keys is folded, with their units and labels.
	largeFoldCycle = 12 * time.Second
)

// BenchmarkPrepaid compares a priced, prepaid check that has a label and two units with POST /check
// on the plan of [BenchmarkExact].
func BenchmarkPrepaid(b *testing.B) {
	exact, prepaid := startQuotaline(b, rules(1)), startPrepaid(b, noRules)
	limited, withAll := startPrepaid(b, modelRules), startPrepaid(b, modelRules+rules(1))
	plain := postedChecks(func(int) string { return "" })
	priced := postedChecks(func(key int) string {
		return fmt.Sprintf(`,"labels":{"model":%q},"units":{"input_tokens":%d,"output_tokens":%d}`, []string{"large", "small"}[key%2], 100+key%997, 20+key%499)
	})
	plain.length, priced.length = 2*largeFoldCycle, 2*largeFoldCycle
	results := alternate(b, entry{leadIn{exact}, plain}, entry{leadIn{prepaid}, priced}, entry{leadIn{limited}, priced}, entry{leadIn{withAll}, priced})
	printRatio("checks a second, over Exact's by POST", results[1], results[0], trial.rate, atLeast(0.7))
	printRatio("with a rule by model and a cap on spend", results[2], results[0], trial.rate, atLeast(0.7))
	printRatio("with those and Exact's rules", results[3], results[0], trial.rate, noGoal)
	printRatio("µs of Redis CPU a check, over Exact's", results[1], results[0], trial.redisTime, noGoal)
	printRatio("with a rule by model and a cap on spend", results[2], results[0], trial.redisTime, noGoal)
	limited.profile(b, priced)
	limited.requireExactBill(b)
	limited.requireSpendDrawn(b)
	prepaid.requireSpendDrawn(b)
}

// leadIn starts the load before each trial. Otherwise the trial would lack the fold of its last checks, and look faster.
type leadIn struct{ *quotaline }

func (l leadIn) run(b *testing.B, w workload) trial {
	b.Helper()
	unmeasured := w
	unmeasured.length /= 2
	l.decided += int64(l.server.run(b, unmeasured).decisions)
	return l.quotaline.run(b, w)
}

// startPrepaid gives each account more money than it will spend.
func startPrepaid(b *testing.B, rules string) *quotaline {
	b.Helper()
	q := startQuotaline(b, rules+prepaidFields)
	for account := range activeKeys / keysPerAccount {
		q.call(b, http.MethodPost, fmt.Sprintf("/api/v1/accounts/account%d/credits", account), `{"id": "first", "amount": "$1000000"}`)
	}
	return q
}

// requireSpendDrawn fails unless the balances have paid for all the spend in the usage history.
func (q *quotaline) requireSpendDrawn(b *testing.B) {
	b.Helper()
	var drawn int64
	for account := range activeKeys / keysPerAccount {
		drawn += harness.Decode[harness.Balance](b, q.get(b, fmt.Sprintf("/api/v1/accounts/account%d/balance", account))).Spent
	}
	require.Positive(b, drawn)
	require.Equal(b, harness.Decode[struct{ Units map[string]int64 }](b, q.get(b, "/api/v1/usage")).Units["spend"], drawn)
}
