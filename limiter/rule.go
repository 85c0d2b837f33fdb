package limiter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// The largest values that a rule accepts.
const (
	MaxAmount   = 1_000_000_000_000 // for a limit, burst, cost or unit
	MaxLogLimit = 10_000            // for the limit of a SlidingLog, which stores every charge
	MaxWindow   = 366 * 24 * time.Hour
	MaxDelay    = 30 * time.Second
)

// Rule allows Limit in every Window or Period. A Concurrency rule allows Limit at once.
//
// Its counters are identified by the subject and by Name, Window or Period,
// Algorithm, Per and By, and by whether it counts money: see [Plan.WithPrices]. Changing any other
// field keeps what was spent, unless it moves the counter between the store and the limiter's memory: see [Limiter.Locate].
type Rule struct {
	// Name is unique in its plan, ignoring case. It appears in HTTP headers, so
	// it is made of ASCII letters, digits and ".", "_", "-" or ":".
	Name string
	// Limit is from 0 to MaxAmount. A limit of 0 refuses everything.
	Limit int64
	// Window is a whole number of milliseconds. A quota sets Period instead.
	Window time.Duration
	Period Period
	// Algorithm defaults to SlidingWindow. A quota is always a FixedWindow.
	Algorithm Algorithm
	// Burst is the size of a TokenBucket. It defaults to Limit.
	Burst int64
	// MaxDelay is the longest that a LeakyBucket delays before it refuses.
	MaxDelay time.Duration
	// Per defaults to PerKey, and to PerAccount for a quota.
	Per Per
	// Routes are patterns such as "POST /links", "/users/{id}" or "/search/*".
	// A rule without any covers every request.
	Routes []string
	// When limits the rule to the requests with certain labels.
	When Selector
	// By names a label. Each of its values is counted apart, within Per. Requests without
	// the label share one counter.
	By string
	// Limits replaces Limit for some values of By. They all have the same Burst, if it is set.
	Limits map[string]int64
	// Counts is CountsCost (the default), CountsRequests or the name of a unit.
	// Concurrency always counts requests.
	Counts string
	// OnFailure defaults to FailOpen.
	OnFailure OnFailure
	// Consistency defaults to Exact. Quotas and Concurrency rules are always Exact.
	Consistency Consistency
	// Shadow makes the rule refuse and delay nothing, and keeps it out of a
	// decision's Rules. A plan's shadow rules count as if they were all enforced.
	Shadow bool
	// Independent makes a Shadow rule count as if it alone were enforced: what it
	// refuses is still charged to the other shadow rules, and the reverse.
	Independent bool

	// isMoney is set if the rule counts the spend of a plan with prices.
	isMoney bool

	// When you add a field, fields_test.go fails and lists the places that must handle it.
}

// Algorithm is how a rule counts.
type Algorithm string

const (
	// FixedWindow counts in windows aligned to the Unix epoch.
	FixedWindow Algorithm = "fixed_window"
	// SlidingWindow adds to the current fixed window the one before it, weighted
	// by how much of it lies within the last Window, and rounded down.
	SlidingWindow Algorithm = "sliding_window"
	// SlidingLog counts exactly what was charged within the last Window.
	SlidingLog Algorithm = "sliding_log"
	// TokenBucket holds Burst tokens and refills evenly at Limit per Window.
	TokenBucket Algorithm = "token_bucket"
	// LeakyBucket spaces requests evenly at Limit per Window by delaying them.
	LeakyBucket Algorithm = "leaky_bucket"
	// Concurrency caps the requests in progress, and has no Window. Each holds a
	// slot until its [Reservation] is settled or expires.
	Concurrency Algorithm = "concurrency"
)

// Per is whom a rule counts. A request that lacks the value is counted under
// its key, account, user or address, whichever it has first in that order.
type Per string

// The values of Per. Users and addresses are counted within their account.
const (
	PerKey     Per = "key"
	PerAccount Per = "account"
	PerUser    Per = "user"
	PerIP      Per = "ip"
)

// What a rule counts, other than a unit.
const (
	CountsCost     = "cost"
	CountsRequests = "requests"
)

// OnFailure is what a rule answers when the store fails.
type OnFailure string

// The values of OnFailure. If any matching rule fails closed, the request is refused.
const (
	FailOpen   OnFailure = "open"
	FailClosed OnFailure = "closed"
	// FailLocal enforces the rule as if it were Divided, counting from zero.
	FailLocal OnFailure = "local"
)

// Consistency is where a rule is counted. With a memstore, every rule is exact.
type Consistency string

const (
	// Exact counts in the store, with a round trip for each check.
	Exact Consistency = "exact"
	// Synced counts in the limiter's memory. Every 100 ms to 1 s, it adds that to
	// the store and learns what other limiters have added.
	Synced Consistency = "synced"
	// Divided counts in the limiter's memory alone, against its share of the limit:
	// see [Limiter.SetFleet]. A share is never too small for one check.
	Divided Consistency = "divided"
)

// FieldError says which input is wrong, and why.
type FieldError struct {
	Field   string // a path such as "rules[2].limit"
	Problem string
}

func (e *FieldError) Error() string {
	return e.Field + ": " + e.Problem
}

func fieldError(field, problem string) *FieldError {
	return &FieldError{Field: field, Problem: problem}
}

func (r *Rule) isQuota() bool { return r.Period != "" }

func (r Rule) withDefaults() Rule {
	if r.isQuota() {
		r.Algorithm = cmp.Or(r.Algorithm, FixedWindow)
		r.Per = cmp.Or(r.Per, PerAccount)
	}
	if r.Algorithm == Concurrency {
		r.Counts = cmp.Or(r.Counts, CountsRequests)
	}
	r.Algorithm = cmp.Or(r.Algorithm, SlidingWindow)
	r.Per = cmp.Or(r.Per, PerKey)
	r.Counts = cmp.Or(r.Counts, CountsCost)
	r.OnFailure = cmp.Or(r.OnFailure, FailOpen)
	r.Consistency = cmp.Or(r.Consistency, Exact)
	r.isMoney = false
	r.Routes, r.When, r.Limits = slices.Clone(r.Routes), r.When.clone(), maps.Clone(r.Limits)
	return r
}

func (r *Rule) validate() *FieldError {
	return cmp.Or(
		validateName("name", r.Name),
		r.validateLimit("limit", r.Limit),
		validateAmount("burst", r.Burst),
		validateChoice("algorithm", r.Algorithm, SlidingWindow, FixedWindow, SlidingLog, TokenBucket, LeakyBucket, Concurrency),
		validateChoice("per", r.Per, PerKey, PerAccount, PerUser, PerIP),
		validateChoice("on_failure", r.OnFailure, FailOpen, FailClosed, FailLocal),
		validateChoice("consistency", r.Consistency, Exact, Synced, Divided),
		validateName("counts", r.Counts),
		r.validateWindow(),
		r.validateAlgorithm(),
		r.When.validate(),
		r.validateBy(),
	)
}

func (r *Rule) validateWindow() *FieldError {
	switch {
	case r.Algorithm == Concurrency && (r.isQuota() || r.Window != 0):
		return fieldError("window", "must be left out for concurrency, which caps the requests in progress")
	case r.Algorithm == Concurrency:
	case r.isQuota() && r.Window != 0:
		return fieldError("window", "cannot be set together with a period")
	case r.isQuota():
		return validateChoice("period", r.Period, Day, Month)
	case r.Window < time.Millisecond || r.Window > MaxWindow:
		return fieldError("window", "must be from 1 millisecond to 366 days")
	case r.Window%time.Millisecond != 0:
		return fieldError("window", "must be a whole number of milliseconds")
	}
	return nil
}

func (r *Rule) validateAlgorithm() *FieldError {
	switch {
	case r.isQuota() && r.Algorithm != FixedWindow:
		return fieldError("algorithm", "must be fixed_window for a calendar day or month; use a window such as 24h or 30d with the others")
	case r.Consistency != Exact && (r.isQuota() || r.Algorithm == Concurrency):
		return fieldError("consistency", "must be exact for a calendar day or month, and for concurrency")
	case r.Algorithm == Concurrency && r.Counts != CountsRequests:
		return fieldError("counts", "must be requests for concurrency")
	case r.Algorithm != TokenBucket && r.Burst != 0:
		return fieldError("burst", "needs the algorithm token_bucket")
	case r.Algorithm != LeakyBucket && r.MaxDelay != 0:
		return fieldError("max_delay", "needs the algorithm leaky_bucket")
	case r.MaxDelay < 0 || r.MaxDelay > MaxDelay:
		return fieldError("max_delay", "must be from 0 to 30 seconds")
	}
	return nil
}

func (r *Rule) validateLimit(field string, limit int64) *FieldError {
	if r.Algorithm == SlidingLog && limit > MaxLogLimit && !r.isQuota() {
		return fieldError(field, "must be at most 10,000 for sliding_log; use sliding_window for more")
	}
	return validateAmount(field, limit)
}

func validateAmount(field string, amount int64) *FieldError {
	if amount < 0 || amount > MaxAmount {
		return fieldError(field, "must be a whole number from 0 to 1,000,000,000,000")
	}
	return nil
}

func validateName(field, name string) *FieldError {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:"
	if name == "" || strings.Trim(name, allowed) != "" {
		return fieldError(field, `must be made of letters, digits, ".", "_", "-" or ":"`)
	}
	return nil
}

func validateChoice[T ~string](field string, value T, choices ...T) *FieldError {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fieldError(field, fmt.Sprintf("must be one of %s, not %q", strings.Join(names, ", "), value))
}

// IsUnit reports whether a rule's Counts names one of a request's Units.
func IsUnit(counts string) bool {
	return counts != CountsCost && counts != CountsRequests
}
