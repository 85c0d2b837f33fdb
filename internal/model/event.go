package model

import (
	"fmt"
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
	Account  string        `json:"account,omitempty"`
	Key      string        `json:"key,omitempty"`
	Summary  string        `json:"summary"`
	Quota    *Crossing     `json:"quota,omitempty"`
	Refusals *HighRefusals `json:"refusals,omitempty"`
	Request  *FiledWish    `json:"request,omitempty"`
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

// FiledWish is a request as it was made.
type FiledWish struct {
	ID int64 `json:"id"`
	Wish
}

// Finding is a state of affairs that deserves one event, however often it is
// found. An earlier event covers it if it has the same account and Topic, lasts
// beyond Since, and has a Level of Mark or more. That event then lasts Until, and
// rises to this Level.
type Finding struct {
	Event
	AccountID    int64
	Topic        string
	Since, Until time.Time
	Level, Mark  int64
}

const (
	// clockTolerance is how far instances may disagree on when a period ends.
	clockTolerance = 5 * time.Minute
	// calmSpell is how long a key's 429 rate must be lower before it is news again.
	calmSpell = time.Hour
)

// Findings returns one for each of the thresholds that the quota has reached.
// The key is nil unless the quota counts per key. A threshold is news once a
// period, and again if a higher limit has put the quota back below it.
func (c Crossing) Findings(thresholds []int64, accountID int64, key *Key, now time.Time) (findings []Finding) {
	what, keyID, keyName := "the quota "+c.Rule, int64(0), ""
	if key != nil {
		what, keyID, keyName = what+" of the key "+key.Name, key.ID, key.Name
	}
	if c.Rule == BudgetRule {
		what = "the budget of the key " + keyName
	}
	for _, threshold := range thresholds {
		mark := (c.Limit*threshold + 99) / 100
		if c.Limit == 0 || c.Used < mark {
			continue
		}
		crossing, summary := c, fmt.Sprintf("Reached %d%% of %s", threshold, what)
		if crossing.Threshold = threshold; threshold == 100 {
			summary = "Used up " + what
		}
		findings = append(findings, Finding{
			Event:     Event{Type: QuotaCrossed, At: now, Data: EventData{Key: keyName, Summary: summary, Quota: &crossing}},
			AccountID: accountID, Topic: fmt.Sprintf("quota %s %s %d %d", Fold(c.Rule), c.Window, keyID, threshold),
			Since: c.ResetsAt.Add(-clockTolerance), Until: c.ResetsAt, Level: c.Used, Mark: mark,
		})
	}
	return findings
}

// Finding returns the finding that a key's 429 rate is high.
func (h HighRefusals) Finding(key *Key, now time.Time) Finding {
	summary := fmt.Sprintf("The key %s keeps being refused", key.Name)
	return Finding{
		Event:     Event{Type: RefusalsHigh, At: now, Data: EventData{Key: key.Name, Summary: summary, Refusals: &h}},
		AccountID: key.AccountID, Topic: fmt.Sprint("refusals ", key.ID), Since: h.Start.Add(-calmSpell), Until: h.End,
	}
}

// Finding returns the finding that the request was made.
func (r *Request) Finding(accountID int64) Finding {
	summary := "Asked for " + r.Summary()
	if r.Plan != "" {
		summary = "Asked for the plan " + r.Plan
	}
	return Finding{
		Event:     Event{Type: RequestCreated, At: r.CreatedAt, Data: EventData{Summary: summary, Request: &FiledWish{r.ID, r.Wish}}},
		AccountID: accountID, Topic: fmt.Sprint("request ", r.ID), Until: r.CreatedAt,
	}
}
