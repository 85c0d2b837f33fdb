package limiter

import "time"

// Request is one check: may this subject do this now?
type Request struct {
	Plan *Plan
	Subject
	// Calendar says when the subject's days and months begin, for quotas.
	Calendar Calendar
	// Route is a method and path, as in "POST /links?draft=1". A request without
	// one matches only the rules that have no Routes.
	Route string
	// Cost replaces the plan's cost for the route. A rule that is used up refuses
	// even a Cost of 0, though it allows a route that the plan prices at 0.
	Cost *int64
	// Units are the amounts for rules that count a unit. A missing unit is 0,
	// which only a rule that is already used up refuses.
	Units map[string]int64
	// Labels describe the request, as in {"model": "large"}, for the When and By of rules and the
	// When of prices. Names and values are compared exactly, and an empty value is no label.
	Labels map[string]string
	// Peek answers without charging.
	Peek bool

	// Reserve asks for a [Reservation], to settle once the true cost is known. A
	// matching Concurrency rule implies it.
	Reserve bool
	// TTL is how long the reservation holds its slots: [DefaultTTL] if 0.
	TTL time.Duration
	// SkipConcurrency leaves out the Concurrency rules, for a caller that will
	// not learn when the work ends.
	SkipConcurrency bool
	// SkipPerIP leaves out the rules that are [PerIP], for an address that is exempt from them.
	SkipPerIP bool
	// IdempotencyKey makes the check safe to repeat: for five minutes after it is
	// charged, the same check by the same Subject is allowed at no charge.
	IdempotencyKey string
	// Meter, if set, totals the allowed checks of the subject's Account.
	Meter Meter
}

func (r *Request) skips(rule *Rule) bool {
	return (r.SkipConcurrency && rule.Algorithm == Concurrency) || (r.SkipPerIP && rule.Per == PerIP)
}

func (r *Request) validate() error {
	switch {
	case r.Plan == nil:
		return fieldError("plan", "is required")
	case r.Subject == Subject{}:
		return fieldError("subject", "needs an account, key, user or address")
	case r.Meter != nil && r.Account == "":
		return fieldError("meter", "needs a subject with an account")
	case r.Plan.prepaid && r.Account == "":
		return fieldError("plan", "is prepaid, so it needs an account to draw from")
	case r.TTL != 0 && (r.TTL < time.Millisecond || r.TTL > MaxTTL):
		return fieldError("ttl", "must be from 1 millisecond to 24 hours")
	}
	if r.Cost != nil {
		if err := validateAmount("cost", *r.Cost); err != nil {
			return err
		}
	}
	for unit, amount := range r.Units {
		if err := validateAmount("units.", amount); err != nil {
			err.Field += unit
			return err
		}
	}
	return nil
}
