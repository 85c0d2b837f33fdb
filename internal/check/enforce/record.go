package enforce

import (
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// record adds an allowed or refused check to the usage history.
func (e *Enforcer) record(subject catalog.Subject, r *Result) {
	d := &r.decision
	decided := usage.Decision{
		Scope: subject.Scope(), At: d.At, Billing: subject.BillingPeriod(d.At), Cost: d.Cost, Version: subject.PlanVersion(),
	}
	if !d.Allowed {
		decided.RefusedBy = r.Rule
		e.Usage.RecordRefusal(&decided, newRefusalSample(&r.request, d))
		return
	}
	decided.WouldRefuse = subject.Plan().RuleSet(d.RefusingShadows)
	e.Usage.Record(&decided)
	for _, rule := range d.RefusingShadows {
		e.Metrics.WouldRefuse(r.Plan, rule.Name)
	}
}

func newRefusalSample(request *limiter.Request, d *limiter.Decision) model.RefusalSample {
	binding := d.Binding()
	sample := model.RefusalSample{
		At: d.At, Route: request.Route, RetryAfter: d.RetryAfter, Limit: binding.Rule.Limit, Capacity: binding.Limit,
		Cost: d.Cost, CostGiven: request.Cost != nil, Units: request.Units,
	}
	switch counts := binding.Rule.Counts; counts {
	case limiter.CountsCost:
		sample.Needed = d.Cost
	case limiter.CountsRequests:
		sample.Needed = 1
	default:
		sample.Needed = request.Units[counts]
	}
	return sample
}
