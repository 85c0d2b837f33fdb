package model

import (
	"time"
)

// EventType is what happened.
type EventType string

// The types.
const (
	QuotaCrossed   EventType = "quota.threshold_crossed"
	RefusalsHigh   EventType = "key.refusals_high"
	RequestCreated EventType = "request.created"
	WebhookTest    EventType = "webhook.test"
)

// Event is something that an operator should hear of. Its JSON is the body of
// a webhook.
type Event struct {
	ID   string    `json:"id"`
	Type EventType `json:"type" enum:"quota.threshold_crossed,key.refusals_high,request.created,webhook.test"`
	At   time.Time `json:"timestamp"`
	Data EventData `json:"data"`
}

// EventData has the one of Quota, Refusals and Request that the type calls for.
type EventData struct {
	Account  string          `json:"account,omitempty"`
	Key      string          `json:"key,omitempty"`
	Summary  string          `json:"summary"`
	Quota    *Crossing       `json:"quota,omitempty"`
	Refusals *HighRefusals   `json:"refusals,omitempty"`
	Request  *CreatedRequest `json:"request,omitempty"`
}

// Crossing is a quota that has reached a threshold.
type Crossing struct {
	Rule      string    `json:"rule"`
	Window    Window    `json:"window" doc:"day or month"`
	Threshold int64     `json:"threshold" doc:"A percentage of the limit"`
	Limit     int64     `json:"limit"`
	Used      int64     `json:"used" doc:"When the crossing was noticed"`
	ResetsAt  time.Time `json:"resets_at"`
}

// HighRefusals is a key's tally over the minutes in which its 429 rate was high.
type HighRefusals struct {
	Period
	Tally
}

// CreatedRequest is a request as it was made.
type CreatedRequest struct {
	ID int64 `json:"id"`
	UpgradeRequest
}

// EventCandidate is a state of affairs that deserves one event, however often it is
// found. An earlier event covers it if it has the same account and Topic, lasts
// beyond Since, and has a Level of Mark or more. That event then lasts Until, and
// rises to this Level.
type EventCandidate struct {
	Event
	AccountID       int64
	Topic           string
	Since, Until    time.Time
	Level, MinLevel int64
}
