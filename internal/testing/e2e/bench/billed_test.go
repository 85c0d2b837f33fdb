package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// These quotas never run out. A plan that has one is billed.
const (
	monthlyQuota = "      - {name: monthly, limit: 1000000000000, window: month}\n"
	tokenQuota   = "      - {name: tokens, limit: 1000000000000, window: month, counts: tokens}\n"
)

// BenchmarkBilled compares a billed plan with the same plan in the release, which has no meters.
func BenchmarkBilled(b *testing.B) {
	b.Run("ThreeWindows", func(b *testing.B) {
		q, release := startQuotaline(b, rules(1)+monthlyQuota), startRelease(b, rules(1)+monthlyQuota)
		compareRedisWork(b, q, release, allKeys(longTrial), atMost(1.15))

		// On one connection no call carries two checks, so a further round trip would double the calls.
		// The margin is for the background jobs' calls.
		alone := allKeys(shortTrial)
		alone.connections = 1
		results := alternate(b, entry{q, alone}, entry{release, alone})
		printRatio("Redis calls a lone check, over the release's", results[0], results[1], trial.redisCallsPerCheck, atMost(1.05))
		q.requireExactBill(b)
	})
	for _, variant := range []struct {
		name, rules string
		workload    workload
	}{
		{"QuotaAlone", monthlyQuota, allKeys(longTrial)},
		{"OneKey", rules(10_000) + monthlyQuota, checks(0, 1, allowed, shortTrial)},
		{"CostAndUnit", rules(10) + monthlyQuota + tokenQuota, checksWithAmounts()},
	} {
		b.Run(variant.name, func(b *testing.B) {
			q := startQuotaline(b, variant.rules)
			compareRedisWork(b, q, startRelease(b, variant.rules), variant.workload, noGoal)
			q.requireExactBill(b)
		})
	}
}

// compareRedisWork also prints the size of the calls, because a larger call costs Redis less for each check.
func compareRedisWork(b *testing.B, q, release *quotaline, w workload, cpuGoal goal) {
	b.Helper()
	results := alternate(b, entry{q, w}, entry{release, w})
	printRatio("µs of Redis CPU a check, over the release's", results[0], results[1], trial.redisTime, cpuGoal)
	printRatio("checks a second, over the release's", results[0], results[1], trial.rate, noGoal)
	printRatio("checks a Redis call, over the release's", results[0], results[1], trial.checksPerRedisCall, noGoal)
}

// checksWithAmounts returns a workload of POST /check, in which an account's checks differ in cost and tokens.
func checksWithAmounts() workload {
	return postedChecks(func(key int) string { return fmt.Sprintf(`,"cost":%d,"units":{"tokens":%d}`, 1+key%7, 100+key%997) })
}

// requireExactBill fails unless the meters counted every check, all of which must have been allowed.
func (q *quotaline) requireExactBill(b *testing.B) {
	b.Helper()
	var bill struct {
		Items []struct {
			Account       string
			Allowed       int64
			Exact         bool
			InexactReason string `json:"inexact_reason"`
		}
	}
	require.NoError(b, json.Unmarshal(q.get(b, "/api/v1/billing"), &bill))
	var billed int64
	for _, line := range bill.Items {
		require.True(b, line.Exact, "the line of %s is not exact: %s", line.Account, line.InexactReason)
		billed += line.Allowed
	}
	require.Equal(b, q.decided, billed, "allowed checks on the bill")
}
