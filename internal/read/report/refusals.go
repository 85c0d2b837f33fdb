package report

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Refusal is a 429 as it was, and what the same check would be answered now.
type Refusal struct {
	model.RefusedCheck
	Now Recheck `json:"now" doc:"What the same check would be answered now, by the live counters"`
}

// RecheckOutcome is whether a check would pass.
type RecheckOutcome string

// The outcomes.
const (
	RecheckAllowed   RecheckOutcome = "allowed"
	RecheckRefused   RecheckOutcome = "refused"
	RecheckKeyEnded  RecheckOutcome = "key_invalid"
	RecheckSuspended RecheckOutcome = "account_suspended"
	RecheckUnknown   RecheckOutcome = "unknown"
)

// Recheck is the answer to a refused check that is tried again, at no charge.
type Recheck struct {
	Outcome RecheckOutcome `json:"outcome" enum:"allowed,refused,key_invalid,account_suspended,unknown"`
	Detail  string         `json:"detail,omitempty" doc:"Why the outcome is unknown, or the key invalid"`
	Rule    string         `json:"rule,omitempty" doc:"The rule that would refuse"`
	RetryAt time.Time      `json:"retry_at,omitzero" doc:"Absent if waiting cannot help"`
	// Meter is that of Rule.
	Meter Meter `json:"-"`
}

// LatestRefusals returns a sample of a key's or an account's 429s, newest first.
func (r *Report) LatestRefusals(ctx context.Context, subject Subject) ([]Refusal, error) {
	checks, err := r.DB.LatestRefusals(ctx, subject.found.Scope())
	refusals := make([]Refusal, len(checks))
	var asking sync.WaitGroup // side by side, so that the questions share a call to Redis
	for i, check := range checks {
		asking.Go(func() { refusals[i] = Refusal{check, r.recheck(ctx, subject.Account().ID, check)} })
	}
	asking.Wait()
	return refusals, err
}

func (r *Report) recheck(ctx context.Context, accountID int64, check model.RefusedCheck) Recheck {
	sender, exists := r.Catalog.ByScope(model.Scope{AccountID: accountID, KeyID: check.KeyID})
	if !exists {
		return Recheck{Outcome: RecheckKeyEnded, Detail: "the key is deleted"}
	}
	trial := enforce.Trial{Route: check.Route}
	if check.Amounts != nil {
		trial.Cost, trial.Units = check.Amounts.Cost, check.Amounts.Units
	}
	answer, _, _ := r.Enforcer.Try(ctx, sender, trial) // an invalid field is in the answer too
	switch {
	case answer.Problem != nil && answer.Reason == wire.KeyInvalid:
		return Recheck{Outcome: RecheckKeyEnded, Detail: answer.Detail}
	case answer.Problem != nil && answer.Reason == wire.AccountSuspended:
		return Recheck{Outcome: RecheckSuspended}
	case check.Amounts == nil:
		return unknown("too little of the request was recorded")
	case answer.Degraded || (!answer.Allowed && len(answer.Violated) == 0):
		return unknown("the live counters cannot be read")
	}
	return r.interpret(sender, answer)
}

// interpret believes an answer only as far as its rules have counted the sender.
func (r *Report) interpret(sender catalog.Subject, answer *wire.Answer) Recheck {
	doubt := ""
	for _, meter := range metersOf(Subject{sender}, r.Now(), answer.Rules) {
		if meter.Standing == nil { // the rule does not cover the route
			continue
		}
		unreadable := whyUnreadable(meter.Rule)
		binds := !answer.Allowed && meter.Rule.Name == answer.Rule
		if binds && (unreadable == "" || answer.RetryAfter == 0 || meter.Rule.Limit == 0) { // those two need no counter
			return refusedBy(meter, answer)
		}
		doubt = cmp.Or(doubt, unreadable)
	}
	if doubt != "" || !answer.Allowed {
		return unknown(cmp.Or(doubt, "the limits have just changed"))
	}
	return Recheck{Outcome: RecheckAllowed}
}

// whyUnreadable says why a rule's counter for a sampled check cannot be read, if it cannot.
func whyUnreadable(rule model.Rule) string {
	switch {
	case rule.Per == limiter.PerUser:
		return fmt.Sprintf("the limit “%s” counts each user separately", rule.Name)
	case rule.Per == limiter.PerIP:
		return fmt.Sprintf("the limit “%s” counts each address separately", rule.Name)
	case rule.Consistency == limiter.Synced || rule.Consistency == limiter.Divided:
		return fmt.Sprintf("the limit “%s” is counted on each server", rule.Name)
	}
	return ""
}

func refusedBy(meter Meter, answer *wire.Answer) Recheck {
	refused := Recheck{Outcome: RecheckRefused, Rule: meter.Rule.Name, Meter: meter}
	if answer.RetryAfter > 0 {
		refused.RetryAt = answer.At.Add(time.Duration(answer.RetryAfter) * time.Millisecond).UTC()
	}
	return refused
}

func unknown(why string) Recheck {
	return Recheck{Outcome: RecheckUnknown, Detail: why}
}
