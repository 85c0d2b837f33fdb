package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Refusal is a recorded 429, with the answer that the same check would get now.
type Refusal struct {
	model.RefusedCheck
	Now Recheck `json:"now" doc:"What the same check would be answered now, by the live counters"`
}

// RecheckOutcome is whether a check would pass.
type RecheckOutcome string

// The outcomes.
const (
	RecheckAllowed    RecheckOutcome = "allowed"
	RecheckRefused    RecheckOutcome = "refused"
	RecheckKeyInvalid RecheckOutcome = "key_invalid"
	RecheckSuspended  RecheckOutcome = "account_suspended"
	RecheckDenied     RecheckOutcome = "denied"
	RecheckUnknown    RecheckOutcome = "unknown"
)

// Recheck is the answer to a refused check that is tried again, at no charge.
type Recheck struct {
	Outcome RecheckOutcome `json:"outcome" enum:"allowed,refused,key_invalid,account_suspended,denied,unknown"`
	Detail  string         `json:"detail,omitempty" doc:"Why the outcome is unknown, the key invalid, or the check denied with 403"`
	Rule    string         `json:"rule,omitempty" doc:"The rule that would refuse"`
	RetryAt time.Time      `json:"retry_at,omitzero" doc:"Absent if waiting cannot help"`
	Meter   Meter          `json:"-"` // the meter of Rule, or zero for the balance
}

// LatestRefusals returns a sample of a subject's 429s, newest first.
func (r *Report) LatestRefusals(ctx context.Context, subject Subject) ([]Refusal, error) {
	checks, err := r.DB.LatestRefusals(ctx, subject.scope())
	if err != nil {
		return nil, err
	}
	currency, err := r.Currency(ctx)
	return r.recheckAll(ctx, subject, checks, currency), err
}

func (r *Report) recheckAll(ctx context.Context, subject Subject, checks []model.RefusedCheck, currency model.Currency) []Refusal {
	refusals := make([]Refusal, len(checks))
	var group sync.WaitGroup // Concurrent checks share a Redis pipeline.
	for i, check := range checks {
		if check.Rule == model.SpendBudgetRule && check.Exceeded != nil {
			check.Exceeded.Currency = currency // A sample lacks it if its plan had no prices.
		}
		group.Go(func() { refusals[i] = Refusal{check, r.recheck(ctx, subject.scope(), check, currency)} })
	}
	group.Wait()
	return refusals
}

func (r *Report) recheck(ctx context.Context, scope model.Scope, check model.RefusedCheck, currency model.Currency) Recheck {
	scope.KeyID = check.KeyID
	subject, exists := r.Catalog.ByScope(scope)
	if !exists {
		return Recheck{Outcome: RecheckKeyInvalid, Detail: "the key is deleted"}
	}
	trial := enforce.Trial{Route: check.Route, Caller: model.Caller{User: check.User, IP: check.IP}, IsRecorded: true}
	if check.Amounts != nil {
		trial.Cost, trial.Units = check.Amounts.Cost, check.Amounts.Units
		// The trial adds the key's labels, which do not count towards those that a check may send.
		trial.Labels = maps.Clone(check.Amounts.Labels)
		for name := range (Subject{subject}).labels() {
			delete(trial.Labels, name)
		}
	}
	outcome, _ := r.Enforcer.Try(ctx, subject, trial) // The answer also reports any error.
	answer := outcome.Answer
	switch {
	case answer.Problem != nil && answer.Reason == wire.KeyInvalid:
		return Recheck{Outcome: RecheckKeyInvalid, Detail: answer.Detail}
	case answer.Problem != nil && answer.Reason == wire.AccountSuspended:
		return Recheck{Outcome: RecheckSuspended}
	case answer.StatusCode() == http.StatusForbidden:
		return Recheck{Outcome: RecheckDenied, Detail: answer.Detail}
	case check.Amounts == nil:
		return unknownOutcome("too little of the request was recorded")
	case answer.Degraded || (!answer.Allowed && len(answer.Violated) == 0):
		return unknownOutcome("the live counters cannot be read")
	case !answer.Allowed && slices.Contains(answer.Violated, model.BalanceRule):
		return Recheck{Outcome: RecheckRefused, Rule: model.BalanceRule}
	}
	return r.interpret(subject, answer, currency)
}

// interpret turns a trial's answer into an outcome. The outcome is unknown if it depends on a counter
// that the trial could not read.
func (r *Report) interpret(subject catalog.Subject, answer *wire.Answer, currency model.Currency) Recheck {
	unknownReason := ""
	for _, meter := range withStandings(newMeters(Subject{subject}, currency, r.Now()), answer.Rules) {
		if meter.Standing == nil { // The rule does not cover the route or the labels.
			continue
		}
		unreadable := whyUnreadable(meter.Rule, subject.Account() == nil)
		binds := !answer.Allowed && meter.Rule.Name == answer.Rule
		neverFits := answer.RetryAfter == 0 || meter.Rule.Limit == 0 // whatever the counter holds
		if binds && (unreadable == "" || neverFits) {
			return refusedBy(meter, answer)
		}
		unknownReason = cmp.Or(unknownReason, unreadable)
	}
	if unknownReason != "" || !answer.Allowed {
		return unknownOutcome(cmp.Or(unknownReason, "the limits have just changed"))
	}
	return Recheck{Outcome: RecheckAllowed}
}

// whyUnreadable says why a sampled check's counter for a rule cannot be read, or returns "". Only
// the samples of checks without an account have their user and address.
func whyUnreadable(rule model.Rule, hasCaller bool) string {
	switch {
	case rule.Per == limiter.PerUser && !hasCaller:
		return fmt.Sprintf("the limit “%s” counts each user separately", rule.Name)
	case rule.Per == limiter.PerIP && !hasCaller:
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

func unknownOutcome(why string) Recheck {
	return Recheck{Outcome: RecheckUnknown, Detail: why}
}

// LatestDenials returns the latest 403 of each cause, for a key or for all of an account's keys.
func (r *Report) LatestDenials(ctx context.Context, subject Subject) ([]model.Denial, error) {
	if subject.Account() == nil {
		return nil, nil
	}
	return r.DB.LatestDenials(ctx, subject.scope())
}
