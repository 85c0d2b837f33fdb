package portalui

import (
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// answer says what is left, and when it runs out.
type answer struct {
	// subject names the quota, budget or balance. It is empty if the answer is about none.
	subject string
	// headline is what is left, and verdict what follows from that.
	headline, verdict string
	tone              ui.Tone
	details           []string
	// outlook is nil unless the answer is about a quota, a budget or the balance.
	outlook *report.Outlook
}

func (o Overview) answer() answer {
	if stopped, isStopped := o.stoppedAnswer(); isStopped {
		return stopped
	}
	outlooks := o.Outlooks()
	rateLimit, isRateLimited := o.BlockingRateLimit()
	hasQuota := slices.ContainsFunc(o.Meters.Rules, func(m report.Meter) bool { return m.Rule.IsQuota() })
	switch {
	case o.Meters.Degraded && hasQuota, o.Plan().Prepaid && (o.Meters.Degraded || (o.Spending != nil && o.Spending.Balance.Degraded)):
		return answer{
			headline: "What is left is not known", verdict: "The live counters cannot be reached just now", tone: ui.Warn,
			details: []string{"This page updates when they are back."},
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

// stoppedAnswer is for a subject whose requests all fail, whatever is left.
func (o Overview) stoppedAnswer() (_ answer, isStopped bool) {
	stopped := answer{tone: ui.Bad}
	switch key := o.Key(); {
	case key != nil && key.Status(o.Now) != model.KeyActive:
		stopped.headline, stopped.verdict = "The key is "+string(key.Status(o.Now)), "Every request with it is rejected with 401"
	case o.Account().Suspended:
		stopped.headline, stopped.verdict = "The account is suspended", "Every request is rejected with 403"
		stopped.details = []string{"Only the API's provider can change that."}
	case key != nil && key.Paused:
		stopped.headline, stopped.verdict = "The key is paused", "Every request is rejected with 403 until it is resumed"
	}
	return stopped, stopped.headline != ""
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
	// Unless the limit is in sight, what matters is when requests start to cost extra.
	if included := m.Rule.Included; included != nil && (m.Rule.IsUncapped() || (outlook.RunsOutAt.IsZero() && !outlook.IsLow)) {
		if m.Overage() == 0 {
			a.headline = o.amount(m, *included-m.Standing.Used) + " left before overage"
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
		if gap >= 48*time.Hour { // The reader can count the days between the two dates.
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

// counterName says which quota or budget a counter belongs to, and whom or what it counts.
func (o Overview) counterName(m report.Meter) string {
	if model.IsBudgetRule(m.Rule.Name) {
		return "This key's " + ui.BudgetName(m.Rule.Name)
	}
	if !m.Rule.IsQuota() {
		return "Rate limit “" + m.Rule.Name + "”"
	}
	parts := []string{quotaTitle(&m.Rule)}
	switch {
	case m.Label.Name != "" && m.Label.Value == "":
		parts = append(parts, ui.LabelName(m.Label))
	case len(m.Rule.When) > 0:
		parts = append(parts, describe.Selector(m.Rule.When))
	}
	if len(m.Rule.Routes) > 0 {
		parts = append(parts, "on "+routeList(m.Rule.Routes))
	}
	switch {
	case o.Key() == nil && m.Key != "" && m.Standing.Used > 0:
		parts = append(parts, "busiest key: "+m.Key)
	case o.Key() == nil && m.Key != "":
		parts = append(parts, "for each key")
	case m.IsWithoutKey():
		parts = append(parts, "requests without a key")
	case o.Key() != nil && m.Key == "":
		parts = append(parts, "shared by the account's keys")
	}
	return strings.Join(parts, " · ")
}

// quotaTitle names a quota by its period, and also by its name if that says more.
func quotaTitle(rule *model.Rule) string {
	title := "Monthly quota"
	if rule.Window == "day" {
		title = "Daily quota"
	}
	if strings.Contains(model.Fold(title), model.Fold(rule.Name)) || model.Fold(rule.Name) == string(rule.Window) {
		return title
	}
	return title + " “" + rule.Name + "”"
}

// routeList names a few routes, since a rule may have hundreds.
func routeList(routes []string) string {
	const maxNamed = 3
	if len(routes) > maxNamed {
		return strings.Join(routes[:maxNamed], ", ") + " and " + ui.Number(int64(len(routes)-maxNamed)) + " more"
	}
	return strings.Join(routes, ", ")
}

// amount formats an amount of what a meter counts, with its noun.
func (o Overview) amount(m report.Meter, amount int64) string {
	if m.Measure.IsMoney() {
		return ui.Money(m.Measure.Currency, amount)
	}
	return describe.Amount(o.Plan(), &m.Rule, amount)
}

// dateOf returns the date that a time has in the page's zone, as a midnight of UTC.
func (o Overview) dateOf(t time.Time) time.Time {
	year, month, day := t.In(o.Range.Zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// formatDay gives a day in the page's zone, with the time unless that is midnight.
func (o Overview) formatDay(t time.Time) string {
	if t = t.In(o.Range.Zone); t.Hour()+t.Minute() > 0 {
		return t.Format("Jan 2 at 15:04")
	}
	return t.Format("Jan 2")
}

// formatReset adds the wait to a day that is near.
func (o Overview) formatReset(t time.Time) string {
	if wait := t.Sub(o.Now); wait < 24*time.Hour {
		return o.formatDay(t) + ", in " + ui.RoughDuration(wait)
	}
	return o.formatDay(t)
}

// unanswered returns the activity without the troubles that the answer already tells, so that no notice repeats it.
func (o Overview) unanswered(a answer) report.Activity {
	rest := o.Activity
	switch {
	case a.outlook == nil:
		rest.Meters.Degraded = rest.Meters.Degraded && a.tone != ui.Warn
	case a.outlook.IsBalance:
		rest.OutOfCredit, rest.Spending = false, nil
	case a.outlook.Meter.Rule.Limit > 0:
		rest.Meters.Rules = slices.DeleteFunc(slices.Clone(rest.Meters.Rules), func(m report.Meter) bool {
			return m.Rule.Name == a.outlook.Meter.Rule.Name && len(m.Values) <= 1 && len(m.Counters()[0].BlockedKeys) <= 1
		})
	}
	return rest
}
