package wire

import (
	"fmt"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// SetDecision fills in the answer from a decision. The caller sets Reservation and TTL.
func (a *Answer) SetDecision(d *limiter.Decision) {
	a.Allowed, a.Replayed, a.At = d.Allowed, d.Replayed, d.At
	a.Degraded = d.Failure != nil && d.Reason != limiter.Overloaded
	a.Delay, a.RetryAfter = d.Delay.Milliseconds(), d.RetryAfter.Milliseconds()
	for i := range d.Rules {
		a.Rules = append(a.Rules, StandingOf(&d.Rules[i]))
	}
	binding := d.Binding()
	if binding != nil {
		a.Bind(StandingOf(binding))
	}
	if d.Allowed {
		return
	}
	a.Refuse(Reason(d.Reason), formatDetail(d, binding))
	for i := range d.Rules {
		if d.Rules[i].Refuses {
			a.Violated = append(a.Violated, d.Rules[i].Rule.Name)
		}
	}
}

// StandingOf converts the limiter's standing to its wire format.
func StandingOf(s *limiter.Standing) Standing {
	return Standing{
		Name: s.Rule.Name, Limit: s.Limit, Used: s.Used, Remaining: s.Remaining, ResetAfter: s.ResetAfter.Milliseconds(),
		Rate: s.Rule.Limit, Window: s.Window, CountsUnit: limiter.IsUnit(s.Rule.Counts),
	}
}

func formatDetail(d *limiter.Decision, binding *limiter.Standing) string {
	switch d.Reason {
	case limiter.StoreUnavailable:
		return "the counters cannot be reached, and a rule refuses without them"
	case limiter.Overloaded:
		return "too many checks are waiting"
	case limiter.CostExceedsLimit:
		return fmt.Sprintf("the rule '%s' allows at most %d at once, so waiting cannot help", binding.Rule.Name, binding.Limit)
	default:
		return formatWaitDetail(binding, d.RetryAfter)
	}
}

// formatWaitDetail runs for every 429, so it allocates only its result.
func formatWaitDetail(binding *limiter.Standing, wait time.Duration) string {
	b := append(make([]byte, 0, 192), "the rule '"...)
	b = append(b, binding.Rule.Name...)
	if binding.Limit > 0 && binding.Remaining == binding.Limit {
		// The cost exceeds the current limit, so the caller is waiting for the limit to rise.
		b = appendNumber(b, "' allows at most ", binding.Limit)
		b = append(b, " at once for now"...)
	} else {
		b = appendNumber(b, "' has ", binding.Remaining)
		b = appendNumber(b, " of ", binding.Limit)
		b = append(b, " left"...)
	}
	return string(appendWait(append(b, "; try again in "...), wait))
}
