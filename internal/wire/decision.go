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
	if d.Priced {
		a.SetSpend(d.Spend)
	}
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
		Name: s.Rule.Name, Label: s.Label, Limit: s.Limit, Used: s.Used, Remaining: s.Remaining, ResetAfter: s.ResetAfter.Milliseconds(),
		Rate: s.Rule.LimitFor(s.Label), Window: s.Window, CountsUnit: limiter.IsUnit(s.Rule.Counts),
	}
}

func formatDetail(d *limiter.Decision, binding *limiter.Standing) string {
	switch d.Reason {
	case limiter.StoreUnavailable:
		return "the counters cannot be reached, and a rule refuses without them"
	case limiter.Overloaded:
		return "too many checks are waiting"
	case limiter.BalanceExhausted:
		return "the balance does not cover this check; add credit"
	case limiter.CostExceedsLimit:
		return fmt.Sprintf("%s allows at most %d at once, so waiting cannot help", appendRuleName(nil, binding), binding.Limit)
	default:
		return formatWaitDetail(binding, d.RetryAfter)
	}
}

// MoneyDetail returns the detail of a refusal whose binding rule counts money.
func MoneyDetail(d *limiter.Decision, format func(millionths int64) string) string {
	binding := d.Binding()
	rule, spend := appendRuleName(nil, binding), format(d.Spend)
	switch {
	case d.Reason == limiter.BalanceExhausted && binding.Limit == 0:
		return "the account has no credit; add some"
	case d.Reason == limiter.BalanceExhausted && binding.Remaining == 0:
		return "the balance is used up; add credit"
	case d.Reason == limiter.BalanceExhausted:
		return fmt.Sprintf("the balance of %s does not cover this check's %s; add credit", format(binding.Remaining), spend)
	case d.Reason == limiter.CostExceedsLimit:
		return fmt.Sprintf("%s allows at most %s at once, so waiting cannot help", rule, format(binding.Limit))
	}
	return fmt.Sprintf("%s has %s of %s left, and this check spends %s; try again in %s",
		rule, format(binding.Remaining), format(binding.Limit), spend, FormatWait(d.RetryAfter))
}

func appendRuleName(b []byte, s *limiter.Standing) []byte {
	b = append(append(append(b, "the rule '"...), s.Rule.Name...), '\'')
	if s.Label != "" {
		b = append(append(append(append(b, " for the "...), s.Rule.By...), " '"...), s.Label...)
		b = append(b, '\'')
	}
	return b
}

// formatWaitDetail runs for every 429, so it allocates only its result.
func formatWaitDetail(binding *limiter.Standing, wait time.Duration) string {
	b := appendRuleName(make([]byte, 0, 192), binding)
	if binding.Limit > 0 && binding.Remaining == binding.Limit {
		// The cost exceeds the current limit, so the caller is waiting for the limit to rise.
		b = appendNumber(b, " allows at most ", binding.Limit)
		b = append(b, " at once for now"...)
	} else {
		b = appendNumber(b, " has ", binding.Remaining)
		b = appendNumber(b, " of ", binding.Limit)
		b = append(b, " left"...)
	}
	return string(appendWait(append(b, "; try again in "...), wait))
}
