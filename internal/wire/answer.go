package wire

import (
	"net/http"
	"time"
)

// Reason is why a check was not allowed.
type Reason string

// The reason codes.
const (
	RateLimited        Reason = "rate_limited"
	QuotaExceeded      Reason = "quota_exceeded"
	CostExceedsLimit   Reason = "cost_exceeds_limit"
	BalanceExhausted   Reason = "balance_exhausted"
	KeyMissing         Reason = "key_missing"
	KeyInvalid         Reason = "key_invalid"
	TokenInvalid       Reason = "token_invalid"
	AccountSuspended   Reason = "account_suspended"
	AddressBlocked     Reason = "address_blocked"
	KeyPaused          Reason = "key_paused"
	KeyRestricted      Reason = "key_restricted"
	BadRequest         Reason = "bad_request"
	SubjectUnknown     Reason = "subject_unknown"
	StoreUnavailable   Reason = "store_unavailable"
	Overloaded         Reason = "overloaded"
	ReservationExpired Reason = "reservation_expired"
)

// Status returns the HTTP status that goes with the reason.
func (r Reason) Status() int {
	switch r {
	case RateLimited, QuotaExceeded, CostExceedsLimit, BalanceExhausted:
		return http.StatusTooManyRequests
	case KeyMissing, KeyInvalid, TokenInvalid:
		return http.StatusUnauthorized
	case AccountSuspended, AddressBlocked, KeyPaused, KeyRestricted:
		return http.StatusForbidden
	case StoreUnavailable, Overloaded:
		return http.StatusServiceUnavailable
	case ReservationExpired:
		return http.StatusGone
	case BadRequest, SubjectUnknown:
	}
	return http.StatusBadRequest
}

// Answer is the response to a check. If the check is not allowed, the answer is also an RFC 9457
// problem document.
type Answer struct {
	Allowed bool   `json:"allowed"`
	Account string `json:"account,omitempty"`
	Plan    string `json:"plan,omitempty"`
	Key     string `json:"key,omitempty" doc:"The key's name"`
	// ExternalID is left out of a refusal, which is passed on to the client.
	ExternalID string `json:"external_id,omitempty" doc:"The account's, if the check is allowed"`
	// Spend is nil unless the plan has prices.
	Spend *int64 `json:"spend,omitempty" doc:"The check's price in millionths of the currency, if the plan has prices. A refusal is not charged."`
	*Binding
	Rules       []Standing `json:"rules,omitempty"`
	Delay       int64      `json:"delay_ms,omitempty" doc:"How long to wait before going ahead"`
	RetryAfter  int64      `json:"retry_after_ms,omitempty" doc:"When this same check will pass"`
	Degraded    bool       `json:"degraded,omitempty" doc:"Redis failed, and on_failure decided"`
	Replayed    bool       `json:"replayed,omitempty" doc:"This is a repeat, and changed nothing"`
	Reservation string     `json:"reservation,omitempty" doc:"For /check/settle and /check/extend"`
	TTL         int64      `json:"ttl_ms,omitempty" doc:"How much longer the reservation holds its slots"`
	*Problem

	// At is the time of the decision. X-RateLimit-Reset is At plus ResetAfter.
	At time.Time `json:"-"`

	// Binding and Spend point here, so that setting them does not allocate.
	binding Binding
	spend   int64
}

// Binding repeats the figures of the binding rule, which is the one that the headers report.
type Binding struct {
	Rule       string `json:"rule" required:"false"`
	Label      string `json:"label,omitempty"`
	Limit      int64  `json:"limit" required:"false"`
	Remaining  int64  `json:"remaining" required:"false"`
	ResetAfter int64  `json:"reset_after_ms" required:"false"`

	used       int64
	countsUnit bool
}

// Standing is a subject's usage of one rule.
type Standing struct {
	Name       string `json:"name"`
	Label      string `json:"label,omitempty" doc:"The value of the label that the rule counts by"`
	Limit      int64  `json:"limit"`
	Used       int64  `json:"used"`
	Remaining  int64  `json:"remaining"`
	ResetAfter int64  `json:"reset_after_ms"`

	// The rule allows Rate per Window. For a bucket, Limit is the burst and may differ from Rate. A
	// concurrency rule has no Window.
	Rate   int64         `json:"-"`
	Window time.Duration `json:"-"`
	// CountsUnit is true if the rule counts a custom unit such as tokens, not requests or cost.
	CountsUnit bool `json:"-"`
}

// Problem says why a check was not allowed.
type Problem struct {
	Type     string   `json:"type,omitempty"`
	Title    string   `json:"title" required:"false"`
	Status   int      `json:"status" required:"false"`
	Reason   Reason   `json:"reason" required:"false"`
	Detail   string   `json:"detail" required:"false"`
	Violated []string `json:"violated-policies,omitempty" doc:"The rules that refuse"`
}

// Reset clears the answer for reuse, keeping the capacity of Rules.
func (a *Answer) Reset() {
	*a = Answer{Rules: a.Rules[:0]}
}

// Bind makes s the binding rule.
func (a *Answer) Bind(s Standing) {
	a.binding = Binding{Rule: s.Name, Label: s.Label, Limit: s.Limit, Remaining: s.Remaining, ResetAfter: s.ResetAfter, used: s.Used, countsUnit: s.CountsUnit}
	a.Binding = &a.binding
}

// SetSpend makes the answer a priced one.
func (a *Answer) SetSpend(spend int64) {
	a.spend = spend
	a.Spend = &a.spend
}

// DeductDelay adjusts the answer's times for a caller that has already waited out Delay.
func (a *Answer) DeductDelay() {
	a.At = a.At.Add(time.Duration(a.Delay) * time.Millisecond)
	a.ResetAfter = max(a.ResetAfter-a.Delay, 0)
	for i := range a.Rules {
		a.Rules[i].ResetAfter = max(a.Rules[i].ResetAfter-a.Delay, 0)
	}
	a.Delay = 0
}

// Refuse marks the check as not allowed and fills in the problem document.
func (a *Answer) Refuse(reason Reason, detail string) {
	a.Allowed, a.ExternalID = false, ""
	a.Problem = &Problem{Reason: reason, Detail: detail}
	a.SetStatus(reason.Status())
	const registry = "https://iana.org/assignments/http-problem-types#"
	switch a.Status {
	case http.StatusTooManyRequests:
		a.Type = registry + "quota-exceeded"
	case http.StatusServiceUnavailable:
		a.Type = registry + "temporary-reduced-capacity"
	}
}

// SetStatus overrides the HTTP status that the problem's reason implies.
func (p *Problem) SetStatus(status int) {
	p.Status, p.Title = status, http.StatusText(status)
}

// StatusCode returns the answer's HTTP status.
func (a *Answer) StatusCode() int {
	if a.Problem == nil {
		return http.StatusOK
	}
	return a.Status
}
