package portalui

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// answer is the card at the top of the overview. It answers the customer's first question: how much is
// left, and when it runs out.
type answer struct {
	// subject names the quota, budget or balance. It is empty if the card is about none of them.
	subject string
	// headline says what is left, and verdict is the forecast or the consequence.
	headline, verdict string
	tone              ui.Tone
	details           []string
	// outlook is nil unless the answer is about a quota, a budget or the balance.
	outlook *report.Outlook
	// reportsOutage is set if the card says that the live counters cannot be read.
	reportsOutage bool
}

func (o Overview) answer() answer {
	if disabled, isDisabled := o.disabledAnswer(); isDisabled {
		return disabled
	}
	outlooks := o.Outlooks()
	rateLimit, isRateLimited := o.BlockingRateLimit()
	hasQuota := slices.ContainsFunc(o.Meters.Rules, func(m report.Meter) bool { return m.Rule.IsQuota() })
	isBalanceUnknown := o.Plan().Prepaid && (o.Meters.Degraded || (o.Spending != nil && o.Spending.Balance.Degraded))
	switch {
	case o.Meters.Degraded && hasQuota, isBalanceUnknown:
		return answer{
			headline: "What is left is not known", verdict: "The live counters cannot be reached just now", tone: ui.Warn,
			details: []string{"This page updates when they are back."}, reportsOutage: true,
		}
	case isRateLimited && (len(outlooks) == 0 || !outlooks[0].IsUsedUp):
		return answer{
			subject: o.counterName(rateLimit), headline: o.amount(rateLimit, 0) + " left", tone: ui.Bad,
			verdict: "Rate limited for now, at " + o.amount(rateLimit, rateLimit.Rule.Limit) + " " + ruleScope(&rateLimit.Rule),
			details: []string{"The Retry-After header of a 429 says when to try again."},
		}
	case len(outlooks) > 0 && outlooks[0].IsBalance:
		return o.balanceAnswer(&outlooks[0])
	case len(outlooks) > 0:
		return o.quotaAnswer(&outlooks[0])
	case o.Plan().Prepaid:
		return answer{headline: "The account has credit", verdict: "This key's requests are paid from its balance"}
	case hasQuota:
		return answer{headline: "No shared quota", verdict: "The quotas below apply to each key, user, address or kind of request"}
	case len(o.Meters.Rules) > 0:
		return answer{headline: "No quota to run out of", verdict: "Only the rate limits below apply"}
	}
	return answer{headline: "No limits", verdict: "There is no quota to run out of, and no rate limit"}
}

// disabledAnswer is for an account or key whose requests are all rejected, whatever is left.
func (o Overview) disabledAnswer() (_ answer, isDisabled bool) {
	switch key := o.Key(); {
	case key != nil && key.Status(o.Now) != model.KeyActive:
		return answer{headline: "The key is " + string(key.Status(o.Now)), verdict: "Every request with it is rejected with 401", tone: ui.Bad}, true
	case o.Account().Suspended:
		return answer{
			headline: "The account is suspended", verdict: "Every request is rejected with 403", tone: ui.Bad,
			details: []string{"Only the API's provider can change that."},
		}, true
	case key != nil && key.Paused:
		return answer{headline: "The key is paused", verdict: "Every request is rejected with 403 until it is resumed", tone: ui.Bad}, true
	}
	return answer{}, false
}

func (o Overview) balanceAnswer(outlook *report.Outlook) answer {
	a := answer{subject: "Prepaid balance", outlook: outlook}
	if outlook.IsUsedUp {
		a.headline, a.verdict, a.tone = "No credit left", "Every request is rate limited until credit is added", ui.Bad
		if !o.Account().HasCredits {
			a.headline = "No credit yet"
		}
		return a
	}
	if o.Key() != nil {
		a.subject += " · shared by the account's keys"
	}
	a.headline = "Credit is running short"
	if o.Spending != nil {
		a.headline = ui.Money(o.Currency, o.Spending.Balance.Balance) + " left"
	}
	if o.CreditFellShort {
		a.verdict, a.tone = "The balance did not cover a request", ui.Bad
		return a
	}
	const soon = 7 * 24 * time.Hour
	switch wait := outlook.RunsOutAt.Sub(o.Now); {
	case !outlook.HasForecast && o.Spending.Pace.Spend > 0:
		a.verdict = "Your plan changes before it runs out"
	case !outlook.HasForecast && outlook.IsLow:
		a.verdict = "Running low"
	case !outlook.HasForecast:
		a.verdict = "Too little recent use to forecast"
	case outlook.RunsOutAt.IsZero():
		a.verdict = "On track to last more than a year"
	case wait < 24*time.Hour:
		a.verdict, a.tone = "Runs out "+ui.ForecastTime(outlook.RunsOutAt, o.Now), ui.Warn
	default:
		a.verdict = "Runs out " + ui.ForecastTime(outlook.RunsOutAt, o.Now) + ", in " + ui.RoughDuration(wait)
		if wait < soon {
			a.tone = ui.Warn
		}
	}
	if outlook.IsLow {
		a.tone, a.details = ui.Warn, []string{"The balance is low."}
	}
	a.details = append(a.details, "Once it is used up, every request is rate limited.")
	return a
}

func (o Overview) quotaAnswer(outlook *report.Outlook) answer {
	m := outlook.Meter
	a := answer{subject: o.counterName(m), outlook: outlook, headline: o.amount(m, m.Standing.Remaining) + " left"}
	if m.Rule.Limit == 0 {
		a.verdict, a.tone = "The limit is "+m.Measure.Format(0)+", so requests are rate limited until it is raised", ui.Bad
		return a
	}
	resets := o.formatReset(m.Period(o.Now).End)
	a.verdict, a.tone = o.quotaVerdict(outlook, resets)
	a.details = []string{usedSentence(m)}
	if outlook.IsUsedUp {
		return a
	}
	if isAboutOverage(outlook) {
		if m.Overage() == 0 {
			a.headline = o.amount(m, *m.Rule.Included-m.Standing.Used) + " left before overage"
		} else {
			a.headline = o.amount(m, m.Overage()) + " of overage"
		}
	}
	a.details = append(a.details, "Resets on "+resets+".")
	if o.Plan().Prepaid && o.Spending == nil {
		a.details = append(a.details, "Requests also need credit in the account's balance.")
	}
	return a
}

// isAboutOverage reports whether a quota has an included amount and is far from any cap. The customer
// then cares about when requests start to cost extra.
func isAboutOverage(outlook *report.Outlook) bool {
	rule := &outlook.Meter.Rule
	isNearCap := outlook.IsUsedUp || outlook.IsLow || !outlook.RunsOutAt.IsZero()
	return rule.Included != nil && (rule.IsUncapped() || !isNearCap)
}

func usedSentence(m report.Meter) string {
	used := ui.Fraction(m.Measure, m.Standing.Used, m.Standing.Limit) + " used"
	switch {
	case m.Rule.IsUncapped():
		return ui.Amount(m.Measure, m.Standing.Used) + " used, " + m.Measure.Format(*m.Rule.Included) + " included, no cap."
	case m.Rule.Included != nil:
		return used + ", " + m.Measure.Format(*m.Rule.Included) + " included."
	}
	return used + "."
}

func (o Overview) quotaVerdict(outlook *report.Outlook, resets string) (string, ui.Tone) {
	m, tone := outlook.Meter, ui.Neutral
	if outlook.IsLow || m.Overage() > 0 {
		tone = ui.Warn
	}
	end := m.Period(o.Now).End
	beforeReset := func(t time.Time) string {
		gap := end.Sub(t)
		if gap >= 48*time.Hour { // Whole calendar days, so that the gap agrees with the two dates shown.
			gap = o.dateOf(end).Sub(o.dateOf(t))
		}
		return ui.ForecastTime(t, o.Now) + ", " + ui.RoughDuration(gap) + " before it resets"
	}
	switch {
	case outlook.IsUsedUp && o.ChangesPlanBefore(end):
		return "Used up, and the plan changes before it resets", ui.Bad
	case outlook.IsUsedUp:
		return "Used up. Rate limited until it resets on " + resets, ui.Bad
	case m.Standing.Used == 0:
		return "Nothing used yet", tone
	case !outlook.HasForecast && o.ChangesPlanBefore(end):
		return "No forecast, since the plan changes before it resets", tone
	case !outlook.HasForecast:
		return "Too early in the period to forecast", tone
	case !outlook.RunsOutAt.IsZero():
		return "Runs out " + beforeReset(outlook.RunsOutAt), ui.Warn
	case !outlook.OverageAt.IsZero():
		return "Overage starts " + beforeReset(outlook.OverageAt), ui.Warn
	case tone == ui.Neutral:
		tone = ui.Good
	}
	return ui.OnTrack(*outlook), tone
}

// activityForNotices returns the activity without the problem that the card reports, so that no notice repeats it.
func (o Overview) activityForNotices(a answer) report.Activity {
	rest := o.Activity
	switch {
	case a.reportsOutage:
		rest.Meters.Degraded = false
	case a.outlook == nil:
	case a.outlook.IsBalance:
		rest.OutOfCredit, rest.Spending = false, nil
	case a.outlook.Meter.Rule.Limit > 0:
		rest.Meters.Rules = slices.DeleteFunc(slices.Clone(rest.Meters.Rules), func(m report.Meter) bool {
			return m.Rule.Name == a.outlook.Meter.Rule.Name && len(m.Values) <= 1 && len(m.Counters()[0].BlockedKeys) <= 1
		})
	}
	return rest
}
