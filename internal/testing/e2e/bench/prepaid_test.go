package bench

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// prepaidPlan continues a plan's list of rules. Its limits never run out.
const prepaidPlan = `      - {name: tokens, counts: output_tokens, window: 1m, per: account, by: model, limit: 1000000000, limits: {small: 2000000000}}
      - {name: cap, counts: spend, window: month, limit: $1000000}
    prepaid: true
    prices:
      - {when: {model: large}, per_million: {input_tokens: $3, output_tokens: $15}}
      - {when: {model: small}, per_million: {input_tokens: $0.25, output_tokens: $1.25}}
`

// BenchmarkPrepaid compares a priced, prepaid check that has a label and two units with POST /check
// on the plan of [BenchmarkExact].
func BenchmarkPrepaid(b *testing.B) {
	exact, prepaid, both := startQuotaline(b, rules(1)), startPrepaid(b, prepaidPlan), startPrepaid(b, rules(1)+prepaidPlan)
	plain := postedChecks(func(int) string { return "" })
	priced := postedChecks(func(key int) string {
		return fmt.Sprintf(`,"labels":{"model":%q},"units":{"input_tokens":%d,"output_tokens":%d}`, []string{"large", "small"}[key%2], 100+key%997, 20+key%499)
	})
	results := alternate(b, entry{exact, plain}, entry{prepaid, priced}, entry{both, priced})
	printRatio("checks a second, over Exact's by POST", results[1], results[0], trial.rate, atLeast(0.7))
	printRatio("µs of Redis CPU a check, over Exact's", results[1], results[0], trial.redisTime, noGoal)
	printRatio("checks a second with Exact's rules as well", results[2], results[0], trial.rate, noGoal)
	prepaid.profile(b, priced)
	prepaid.requireExactBill(b)
	prepaid.requireSpendDrawn(b)
}

// startPrepaid gives each account more money than it will spend.
func startPrepaid(b *testing.B, plan string) *quotaline {
	b.Helper()
	q := startQuotaline(b, plan)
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
