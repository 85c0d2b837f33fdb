package simulate

import (
	"context"
	"math"
	"time"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// replay is a simulation under way.
type replay struct {
	report    Report
	limiter   *limiter.Limiter
	request   limiter.Request
	decision  limiter.Decision
	rules     []limiter.Rule
	subjects  map[string]*Subject
	bySubject *gauges[*Subject]
	byOrigin  *gauges[origin] // for rules per address
	// tick is the coarsest of a minute, second and millisecond that every time fits.
	tick time.Duration
	// lacksAddresses says that a subject came without one, and is none itself.
	lacksAddresses bool
}

func newReplay(plan model.Plan, zone *time.Location) (*replay, error) {
	r := &replay{report: Report{Plan: plan.Name, Notes: []string{}, Rules: []Rule{}}, subjects: map[string]*Subject{}, tick: time.Minute}
	replayed := plan
	replayed.Rules = nil
	for _, rule := range plan.Rules {
		switch {
		case rule.Algorithm == limiter.Concurrency:
			r.report.note("The rule %q is left out: it caps the requests in progress, which a replay does not follow.", rule.Name)
		case rule.Counts != limiter.CountsCost && rule.Counts != limiter.CountsRequests:
			r.report.note("The rule %q is left out: it counts %s, which a log does not have.", rule.Name, rule.Counts)
		default:
			rule.Mode, rule.Consistency = "", "" // the point is to see whom it would refuse
			replayed.Rules = append(replayed.Rules, rule)
			r.report.Rules = append(r.report.Rules, Rule{Name: rule.Name, Description: describe.Rule(&plan, &rule), Limit: rule.Limit})
		}
	}
	compiled, err := replayed.Compile(nil, nil)
	if err != nil {
		return nil, err
	}
	r.request = limiter.Request{Plan: compiled, Calendar: limiter.Calendar{Location: zone}}
	r.rules = compiled.Rules()
	r.bySubject, r.byOrigin = newGauges[*Subject](len(r.rules)), newGauges[origin](len(r.rules))
	// A store that evicted would forget what was spent.
	store := memstore.New(memstore.WithCapacity(math.MaxInt))
	r.limiter = limiter.New(store, limiter.WithClock(func() time.Time { return r.report.To }))
	return r, nil
}

func (r *replay) check(ctx context.Context, entry *accesslog.Entry) error {
	r.advanceClock(entry.Time)
	r.request.Account, r.request.IP, r.request.Route, r.request.Cost = entry.Subject, entry.Address, entry.Route, entry.Cost
	if err := r.limiter.CheckInto(ctx, &r.request, &r.decision); err != nil {
		return err
	}
	subject := r.subjects[entry.Subject]
	if subject == nil {
		subject = &Subject{Name: entry.Subject, Rules: make([]Figures, len(r.rules))}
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
	if r.report.To = to; r.report.From.IsZero() {
		r.report.From = to
	}
	switch now := to.UnixMilli(); {
	case now%time.Second.Milliseconds() != 0:
		r.tick = time.Millisecond
	case now%time.Minute.Milliseconds() != 0:
		r.tick = min(r.tick, time.Second)
	}
}

// measure adds the decision to the subject's figures for each rule that matched.
func (r *replay) measure(subject *Subject, entry *accesslog.Entry) {
	d, now, index := &r.decision, entry.Time.UnixMilli(), 0
	var refusing *limiter.Standing
	if !d.Allowed {
		refusing = d.Binding()
		subject.Refused++
	}
	own := r.bySubject.of(subject, now)
	for i := range d.Rules {
		standing := &d.Rules[i]
		for r.rules[index].Name != standing.Rule.Name { // both are in the plan's order
			index++
		}
		rule, figures, amount := &r.rules[index], &subject.Rules[index], d.Cost
		if rule.Counts == limiter.CountsRequests {
			amount = 1
		}
		if standing == refusing {
			figures.Refused++
		}
		if amount == 0 && entry.Cost == nil { // only a limit of 0 refuses a route that is priced at 0
			figures.Needs = max(figures.Needs, 1)
			continue
		}
		g := &own[index]
		if rule.Per == limiter.PerIP && entry.Address.IsValid() {
			g = &r.byOrigin.of(originOf(subject, entry.Address), now)[index]
		}
		g.add(rule, r.request.Calendar, now, amount, figures)
	}
}
