package enforce

import (
	"cmp"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// recordCheck adds an allowed or refused check to the usage history.
func (e *Enforcer) recordCheck(subject catalog.Subject, endpoint string, r *Result) {
	d, request := &r.decision, &r.request
	decided := usage.Decision{
		Scope: subject.Scope(), Caller: model.Caller{User: request.User, IP: request.IP}, At: d.At, Periods: subject.Periods(d.At),
		Plan: r.Plan, Endpoint: endpoint, Requests: 1, Cost: d.Cost, Units: request.Units, Labels: request.Labels,
		Metered: d.Metered, Unconfirmed: d.Unconfirmed, Version: subject.PlanVersion(), WouldRefuse: subject.Plan().RuleSet(d.RefusingShadows),
	}
	if !d.Allowed {
		decided.RefusedBy, decided.Refusal = r.Rule, newRefusalSample(request, d)
	}
	e.Usage.Record(&decided)
	for _, rule := range d.RefusingShadows {
		e.Metrics.WouldRefuse(r.Plan, rule.Name)
	}
}

func newRefusalSample(request *limiter.Request, d *limiter.Decision) model.RefusalSample {
	binding := d.Binding()
	sample := model.RefusalSample{
		Route: request.Route, RetryAfter: d.RetryAfter, Limit: binding.Rule.LimitFor(binding.Label), Capacity: binding.Limit,
		CostGiven: request.Cost != nil, Label: binding.Label,
	}
	switch counts := binding.Rule.Counts; {
	case counts == limiter.CountsCost:
		sample.Needed = d.Cost
	case counts == limiter.CountsRequests:
		sample.Needed = 1
	case counts == limiter.UnitSpend && d.Priced:
		sample.Needed = d.Spend
	default:
		sample.Needed = request.Units[counts]
	}
	return sample
}

// recordSettlement corrects a reservation's amounts in the usage history. As in a quota or a meter, an
// excess counts at the time of settling, and a refund at the time of the charge.
func (e *Enforcer) recordSettlement(subject catalog.Subject, token *reservationToken, final limiter.Final, settledAt time.Time) {
	excess := usage.Decision{
		Scope: subject.Scope(), Caller: model.Caller{User: token.User, IP: token.IP}, At: settledAt,
		Plan: cmp.Or(token.DecidedPlan, subject.Plan().Name), Endpoint: token.Endpoint, Units: map[string]int64{},
		Labels: token.Labels, Metered: token.meterAmounts(), Unconfirmed: token.Local,
	}
	refund := excess
	refund.At, refund.Units = time.UnixMilli(token.At), map[string]int64{}
	if final.Cost != nil {
		excess.Cost, refund.Cost = max(*final.Cost-token.Cost, 0), min(*final.Cost-token.Cost, 0)
	}
	for unit, amount := range final.Units {
		switch reserved, known := token.Units[unit]; {
		case !known && token.HasMoreUnits:
		case amount > reserved:
			excess.Units[unit] = amount - reserved
		case amount < reserved:
			refund.Units[unit] = amount - reserved
		}
	}
	for _, correction := range []*usage.Decision{&refund, &excess} {
		if correction.Cost != 0 || len(correction.Units) > 0 {
			correction.Periods = subject.Periods(correction.At)
			e.Usage.Record(correction)
		}
	}
}
