package main

import (
	"cmp"
	"slices"
	"time"
)

// planOrder lists the plans from lowest to highest.
type planOrder []string

// base returns the plan of a customer without a subscription.
func (p planOrder) base() string { return p[0] }

func (p planOrder) compare(a, b string) int {
	return cmp.Compare(slices.Index(p, a), slices.Index(p, b))
}

// period identifies a billing period by when its subscription was created, and when it started.
type period struct {
	Subscription int64 `json:"subscription"`
	Start        int64 `json:"start"`
}

func (p period) compare(other period) int {
	return cmp.Or(cmp.Compare(p.Subscription, other.Subscription), cmp.Compare(p.Start, other.Start))
}

// snapshot is a subscription as one event shows it. Times are in Unix seconds.
type snapshot struct {
	Period   period  `json:"period"`
	Version  version `json:"version"`
	Plan     string  `json:"plan"`
	IsActive bool    `json:"active"`
	Anchor   int64   `json:"anchor"`
	RenewsAt int64   `json:"renews_at"`
	CancelAt int64   `json:"cancel_at,omitempty"`
}

// subscriptionState sums up a customer's subscription events. Each part is a maximum, so the same events
// give the same state in any order, and however often they are repeated.
type subscriptionState struct {
	// Latest is from the last event of the newest subscription.
	Latest snapshot `json:"latest"`
	// PaidPlan is the highest plan of PaidPeriod, the last period in which the customer had one.
	PaidPlan   string `json:"paid_plan"`
	PaidPeriod period `json:"paid_period"`
}

func (s subscriptionState) with(seen snapshot, plans planOrder) subscriptionState {
	if cmp.Or(cmp.Compare(seen.Period.Subscription, s.Latest.Period.Subscription), cmp.Compare(seen.Version, s.Latest.Version)) > 0 {
		s.Latest = seen
	}
	if seen.IsActive && cmp.Or(seen.Period.compare(s.PaidPeriod), plans.compare(seen.Plan, s.PaidPlan)) > 0 {
		s.PaidPlan, s.PaidPeriod = seen.Plan, seen.Period
	}
	return s
}

type nextPlan struct {
	Plan string `json:"plan"`
	At   string `json:"at"`
}

// schedule returns the account's plan, and its next change if one is known. An upgrade applies at once,
// while a downgrade or a cancellation leaves the customer what they have paid for.
func (s subscriptionState) schedule(plans planOrder) (string, *nextPlan) {
	latest := s.Latest
	isDowngraded := latest.Plan != s.PaidPlan
	switch {
	case !latest.IsActive, s.PaidPlan == plans.base():
		return plans.base(), nil
	case latest.CancelAt != 0 && (latest.CancelAt <= latest.RenewsAt || !isDowngraded):
		return s.PaidPlan, &nextPlan{Plan: plans.base(), At: timestamp(latest.CancelAt)}
	case isDowngraded: // The renewal's event will schedule any later cancellation.
		return s.PaidPlan, &nextPlan{Plan: latest.Plan, At: timestamp(latest.RenewsAt)}
	default:
		return s.PaidPlan, nil
	}
}

func timestamp(unixSeconds int64) string {
	return time.Unix(unixSeconds, 0).UTC().Format(time.RFC3339)
}
