package model

import "time"

// EventType identifies what an event reports.
type EventType string

// The types.
const (
	QuotaCrossed     EventType = "quota.threshold_crossed"
	RefusalsHigh     EventType = "key.refusals_high"
	RequestCreated   EventType = "request.created"
	PlanChanged      EventType = "account.plan_changed"
	BalanceLow       EventType = "balance.low"
	BalanceExhausted EventType = "balance.exhausted"
	RequestDecided   EventType = "request.decided"
	SignedUp         EventType = "account.signed_up"
	KeyExpiring      EventType = "key.expiring"
	WebhookTest      EventType = "webhook.test"
)

// Event is a notification about an account. Its JSON is the body of a webhook delivery.
type Event struct {
	ID   string    `json:"id"`
	Type EventType `json:"type" enum:"quota.threshold_crossed,key.refusals_high,request.created,account.plan_changed,balance.low,balance.exhausted,request.decided,account.signed_up,key.expiring,webhook.test"`
	At   time.Time `json:"timestamp"`
	Data EventData `json:"data"`
}

// EventData is an event's payload. Its type decides which of the fields after Summary is set.
type EventData struct {
	Account    string          `json:"account,omitempty"`
	ExternalID string          `json:"external_id,omitempty" doc:"The account's current external id"`
	Metadata   Metadata        `json:"metadata,omitempty" doc:"The account's current metadata"`
	Key        string          `json:"key,omitempty"`
	Summary    string          `json:"summary"`
	Quota      *Crossing       `json:"quota,omitempty"`
	Refusals   *HighRefusals   `json:"refusals,omitempty"`
	Request    *CreatedRequest `json:"request,omitempty"`
	Plan       *PlanChange     `json:"plan,omitempty"`
	Balance    *Balance        `json:"balance,omitempty"`
	Email      string          `json:"email,omitempty" doc:"The address that signed up"`
	ExpiresAt  time.Time       `json:"expires_at,omitzero" doc:"When the key expires"`
}

// PlanChange reports that an account has moved to another plan.
type PlanChange struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Scheduled bool   `json:"scheduled" doc:"True if the account's next_plan took effect"`
}

// Crossing reports that the usage of a quota has reached a threshold.
type Crossing struct {
	Rule      string    `json:"rule"`
	Label     string    `json:"label,omitempty" doc:"The value of the label that the quota counts by"`
	Window    Window    `json:"window" doc:"The quota's period: day or month"`
	Threshold int64     `json:"threshold" doc:"The threshold that was reached, as a percentage of included if that is present, and otherwise of the limit"`
	Limit     int64     `json:"limit"`
	Included  int64     `json:"included,omitempty" doc:"Present if the threshold is of the included amount, beyond which checks still pass"`
	Used      int64     `json:"used" doc:"The usage at the time when the crossing was detected"`
	ResetsAt  time.Time `json:"resets_at"`
	Measure
}

// HighRefusals is a key's tally over the minutes in which its 429 rate was high.
type HighRefusals struct {
	Period
	Tally
}

// CreatedRequest is an upgrade request as it was when the customer submitted it.
type CreatedRequest struct {
	ID int64 `json:"id"`
	UpgradeRequest
	Status RequestStatus `json:"status,omitempty" enum:"granted,declined" doc:"The decision, in request.decided"`
}

// EventCandidate is a condition that raises only one event, however often it is detected. It is a
// duplicate of an earlier event that has the same account and Topic, lasts beyond Since, and has a
// level of at least MinLevel. That event is then extended to Until and raised to Level.
type EventCandidate struct {
	Event
	AccountID       int64
	Topic           string
	Since, Until    time.Time
	Level, MinLevel int64
	// MailTopic is set if the event is mailed to the account's addresses. Of an account's events that are
	// raised together with the same MailTopic, only the last is mailed, since it says all that matters.
	MailTopic string
}
