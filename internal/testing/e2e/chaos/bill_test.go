package chaos_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const dataLost = "data_lost"

// audit is an account's line of the bill, beside two witnesses that owe nothing to its meter.
type audit struct {
	line harness.BillingLine
	// counters holds each rule's counter in Redis. The monthly quotas also have the checks that were
	// added after an outage. The rate limit "admitted" has only those that Redis itself admitted.
	counters map[string]int64
	seen     observed
}

// verifyBill asserts what each account's line must be after a fault. It returns by how many checks
// the lines differ from what Redis admitted, and whether they are exact.
func (fx *fixture) verifyBill(samples []sample, orders observed, tolerated effects) (difference int64, status string) {
	status = "exact"
	for account, seen := range map[string]observed{"acme": observe(samples, "acme"), "bystander": observe(samples, "bystander"), shopper: orders} {
		var a audit
		// Pending charges and other instances' history arrive in the background.
		harness.WaitFor(fx.t, "a correct bill for "+account, "", func() string {
			a = audit{line: fx.fleet()[0].BillingLine(fx.t, account, "current"), counters: fx.counters(account), seen: seen}
			if problems := a.problems(tolerated); len(problems) > 0 {
				return fmt.Sprintf("%s\nline: %+v\ncounters: %v", strings.Join(problems, "\n"), a.line, a.counters)
			}
			return ""
		})
		assert.Positive(fx.t, seen.least.checks, "%s had no checks", account)
		offBy := a.line.Allowed - a.line.Unconfirmed - a.admitted(tolerated)
		difference += max(offBy, -offBy)
		if !a.line.Exact {
			status = "`" + a.line.InexactReason + "`"
		}
	}
	return difference, status
}

// observe returns what the main load saw of an account.
func observe(samples []sample, account string) (seen observed) {
	one := amounts{checks: 1, cost: 1}
	for _, s := range samples {
		if s.Key == secretOf(account) {
			seen.attempts = append(seen.attempts, s)
			seen.add(s, one, one)
		}
	}
	return seen
}

func (fx *fixture) counters(account string) map[string]int64 {
	used := map[string]int64{}
	for _, rule := range fx.fleet()[0].Usage(fx.t, account).Rules {
		used[rule.Name] = rule.Used
	}
	return used
}

// admitted returns how many checks Redis admitted. If it has lost that counter, the callers' count stands in.
func (a *audit) admitted(tolerated effects) int64 {
	if tolerated.has(loseCounters) {
		return max(a.counters["admitted"], a.confirmed())
	}
	return a.counters["admitted"]
}

// confirmed returns how many checks their callers saw Redis admit.
func (a *audit) confirmed() int64 {
	return count(a.seen.attempts, func(s sample) bool { return s.isConfirmed() && !s.answer.Replayed })
}

// problems lists the promises that the line breaks.
func (a *audit) problems(tolerated effects) (found []string) {
	expect := func(holds bool, format string, args ...any) {
		if !holds {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	line, billed := a.line, amounts{a.line.Allowed, a.line.Cost, a.line.Units["tokens"]}
	expect(slices.Min(figuresOf(line)) >= 0, "a figure is negative")
	if tolerated.has(loseCounters) && line.InexactReason == dataLost {
		return found
	}
	// Once Redis has been replaced, an uncertain check could hide the loss of another.
	mayBeInexact := tolerated.has(replaceRedis) && line.Uncertain > 0 && line.InexactReason == dataLost
	expect(line.Exact || mayBeInexact, "the line is not exact")

	admitted := a.admitted(tolerated)
	expect(line.Allowed-line.Unconfirmed == admitted, "allowed less unconfirmed is not the %d that Redis admitted", admitted)
	counted := amounts{a.counters["requests"], a.counters["cost"], a.counters["tokens"]}
	expect(billed == counted, "the line has %+v, but the quotas counted %+v", billed, counted)
	expect(len(line.Quotas) == len(a.counters)-1, "the line does not list every quota")
	for _, quota := range line.Quotas {
		expect(quota.Used == a.counters[quota.Rule], "the quota %s differs from its counter", quota.Rule)
	}

	confirmed, unanswered := a.confirmed(), count(a.seen.attempts, sample.isUnanswered)
	degraded := count(a.seen.attempts, func(s sample) bool { return s.allowed() && s.degraded() && !s.answer.Replayed })
	expect(a.seen.least.isWithin(billed) && billed.isWithin(a.seen.most), "callers spent from %+v to %+v", a.seen.least, a.seen.most)
	expect(confirmed <= admitted && admitted <= confirmed+unanswered+line.Uncertain, "callers saw %d admitted and %d unanswered", confirmed, unanswered)
	// The shopper's retries pass more than once without Redis, and count as neither once they are recognised.
	accountedFor := line.Unconfirmed + line.Uncertain
	expect(accountedFor == degraded || (line.Account == shopper && accountedFor < degraded),
		"unconfirmed plus uncertain is not the %d that passed degraded", degraded)
	if !tolerated.has(loseCalls|loseCounters) && line.Account != shopper {
		expect(line.Uncertain == 0, "checks are uncertain, although no call was lost")
	}
	return found
}

func figuresOf(line harness.BillingLine) []int64 {
	figures := slices.AppendSeq([]int64{line.Allowed, line.Refused, line.Cost, line.Unconfirmed, line.Uncertain}, maps.Values(line.Units))
	for _, quota := range line.Quotas {
		figures = append(figures, quota.Used)
	}
	return figures
}
