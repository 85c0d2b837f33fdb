package simulate

import (
	"context"
	"math"
	"time"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// replay is the state of a running simulation.
type replay struct {
	report    Report
	limiter   *limiter.Limiter
	request   limiter.Request
	decision  limiter.Decision
	rules     []limiter.Rule
	rows      []rowIndexes // in the order of rules
	subjects  map[string]*Subject
	bySubject *gaugeSet[*Subject]
	byPart    *gaugeSet[subjectPart] // for rules per address or by a label
	// resolution is the precision of the logs' times: a minute, a second or a millisecond.
	resolution time.Duration
	// lacksAddresses is set if the log gave no address for some subject.
	lacksAddresses bool
}

func newReplay(plan model.Plan, options accesslog.Options) (*replay, error) {
	r := &replay{report: Report{Plan: plan.Name, Notes: []string{}, Rules: []Rule{}}, subjects: map[string]*Subject{}, resolution: time.Minute}
	replayed := r.report.replayablePart(plan, &options)
	for _, rule := range replayed.Rules {
		r.rows = append(r.rows, r.report.addRows(&plan, &rule))
	}
	compiled, err := replayed.Compile(nil, nil)
	if err != nil {
		return nil, err
	}
	r.request = limiter.Request{Plan: compiled, Calendar: limiter.Calendar{Location: options.Zone}}
	r.rules = compiled.Rules()
	r.bySubject, r.byPart = newGaugeSet[*Subject](len(r.rules)), newGaugeSet[subjectPart](len(r.rules))
	// The capacity is unlimited, because evicting a counter would lose its usage.
	store := memstore.New(memstore.WithCapacity(math.MaxInt))
	r.limiter = limiter.New(store, limiter.WithClock(func() time.Time { return r.report.To }))
	return r, nil
}

func (r *replay) check(ctx context.Context, entry *accesslog.Entry) error {
	r.advanceClock(entry.Time)
	r.request.Account, r.request.IP, r.request.Route, r.request.Cost = entry.Subject, entry.Address, entry.Route, entry.Cost
	r.request.Labels = entry.Labels
	if err := r.limiter.CheckInto(ctx, &r.request, &r.decision); err != nil {
		return err
	}
	subject := r.subjects[entry.Subject]
	if subject == nil {
		subject = &Subject{Name: entry.Subject, Rules: make([]RuleStats, len(r.report.Rules))}
		r.subjects[entry.Subject] = subject
		r.lacksAddresses = r.lacksAddresses || !entry.HasAddress
	}
	subject.Requests++
	if r.decision.Delay > 0 {
		r.report.Delayed++
	}
	r.measure(subject, entry)
	return nil
}

func (r *replay) advanceClock(to time.Time) {
	r.report.To = to
	if r.report.From.IsZero() {
		r.report.From = to
	}
	switch now := to.UnixMilli(); {
	case now%time.Second.Milliseconds() != 0:
		r.resolution = time.Millisecond
	case now%time.Minute.Milliseconds() != 0:
		r.resolution = min(r.resolution, time.Second)
	}
}

// measure adds the decision to the subject's figures for each rule that matched.
func (r *replay) measure(subject *Subject, entry *accesslog.Entry) {
	d := &r.decision
	now := entry.Time.UnixMilli()
	var refusing *limiter.Standing
	if !d.Allowed {
		refusing = d.Binding()
		subject.Refused++
	}
	gauges := r.bySubject.get(subject, now)
	index := 0
	for i := range d.Rules {
		standing := &d.Rules[i]
		for r.rules[index].Name != standing.Rule.Name { // Both lists are in the plan's order.
			index++
		}
		rule, stats := &r.rules[index], &subject.Rules[r.rows[index].of(standing.Label)]
		amount := amountOf(rule, d)
		if standing == refusing {
			stats.Refused++
		}
		if amount == 0 && entry.Cost == nil && rule.Counts == limiter.CountsCost { // Only a limit of 0 refuses a route that costs 0.
			stats.MinLimit = max(stats.MinLimit, 1)
			continue
		}
		g := &gauges[index]
		part := subjectPart{subject: subject, label: standing.Label}
		if rule.Per == limiter.PerIP && entry.Address.IsValid() {
			part.network = limiter.Network(entry.Address)
		}
		if part.label != "" || part.network.IsValid() {
			g = &r.byPart.get(part, now)[index]
		}
		g.add(rule, r.request.Calendar, now, amount, stats)
	}
}

func amountOf(rule *limiter.Rule, d *limiter.Decision) int64 {
	switch rule.Counts {
	case limiter.CountsRequests:
		return 1
	case limiter.UnitSpend:
		return d.Spend
	}
	return d.Cost
}
