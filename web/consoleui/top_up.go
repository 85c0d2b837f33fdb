package consoleui

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/ui"
)

// TopUpURL is the URL of the form that tops up a quota, or one value of it if label is not empty.
func TopUpURL(account, rule, label string) string {
	query := url.Values{"rule": {rule}}
	if label != "" {
		query.Set("label", label)
	}
	return AccountURL(account) + "/top-up?" + query.Encode()
}

// TopUp is the form that tops up a quota. It is a whole page, but a link with data-dialog shows just its form, in a dialog.
type TopUp struct {
	ui.Layout
	report.Subject
	Form   *ui.Form
	Quota  *model.Rule
	Label  string
	Effect model.TopUpEffect
	// Counter is the counter that gets the top-up, or the most used of several. It is nil if it was not read.
	Counter *report.Meter
	Now     time.Time
	// HasAmount is false while what is typed is not a valid amount, and AmountProblem then says why.
	HasAmount     bool
	AmountProblem string
	ReturnURL     string
}

// suggestions returns the amounts to offer, as shares of what the plan allows.
func (t TopUp) suggestions() (amounts []int64) {
	rule := t.Quota.ForValue(t.Label)
	allowance := rule.Allowance()
	if allowance == 0 {
		return nil
	}
	for _, divisor := range []int64{10, 4, 2, 1} {
		amounts = append(amounts, max(allowance/divisor, 1))
	}
	return slices.Compact(amounts)
}

// DefaultAmount returns the smallest suggestion with which the quota is on track to last, or else the largest.
func (t TopUp) DefaultAmount() (text string) {
	for _, amount := range t.suggestions() {
		text = t.Measure().Format(amount)
		if t.Counter == nil {
			break
		}
		if outlook := t.outlookWith(t.Counter.Standing.Limit + amount); !outlook.IsUsedUp && outlook.RunsOutAt.IsZero() {
			break
		}
	}
	return text
}

// outlookWith returns the counter's outlook under another limit.
func (t TopUp) outlookWith(limit int64) report.Outlook {
	counter, standing := *t.Counter, *t.Counter.Standing
	standing.Limit, standing.Remaining = limit, max(limit-standing.Used, 0)
	counter.Standing = &standing
	return t.OutlookOf(counter, t.Now)
}

// usage says how much of the counter is used, and whose it is if there are several.
func (t TopUp) usage() string {
	text := "Used so far: " + ui.Quantity(t.Measure(), t.Counter.Standing.Used)
	if t.Label == "" && t.Counter.Label.Value != "" {
		text += ", for " + ui.LabelName(t.Counter.Label)
	}
	if t.Counter.Key != "" && t.Counter.Standing.Used > 0 {
		text += ", by the key " + t.Counter.Key
	}
	return text + "."
}

// outcome says whether the top-up is enough.
func (t TopUp) outcome() (ui.Tone, string) {
	outlook := t.outlookWith(t.Effect.After.LimitFor(t.Counter.Label.Value))
	left := "That leaves " + ui.Quantity(t.Measure(), outlook.Meter.Standing.Remaining)
	switch {
	case outlook.IsUsedUp:
		return ui.Bad, "That leaves nothing, so requests stay rate limited."
	case !outlook.RunsOutAt.IsZero():
		return ui.Warn, left + ", on track to run out " + ui.ForecastTime(outlook.RunsOutAt, t.Now) + "."
	case outlook.HasForecast:
		return ui.Neutral, left + ", on track to last."
	}
	return ui.Neutral, left + "."
}

// Measure returns the unit or currency of the amount.
func (t TopUp) Measure() model.Measure {
	return t.Plan().Measure(t.Quota.Name, t.Plan().Currency)
}

// Values names the values that get the top-up, if the quota counts by a label.
func (t TopUp) Values() string {
	switch {
	case t.Label != "":
		return ui.LabelName(model.Label{Name: t.Quota.By, Value: t.Label})
	case t.Quota.By != "":
		return "every " + describe.Unit(t.Quota.By)
	}
	return ""
}

func (t TopUp) title() string {
	if t.Values() != "" {
		return "Top up " + t.Quota.Name + " for " + t.Values()
	}
	return "Top up " + t.Quota.Name
}

func (t TopUp) amountField() ui.Field {
	field := ui.Field{Name: "amount", Label: "Amount to add", Autofocus: true}
	if measure := t.Measure(); measure.IsMoney() {
		field.Help = "As in " + ui.MoneyExample(measure.Currency) + "."
	} else if measure.Unit != "" {
		field.Help = "In " + describe.Unit(measure.Unit) + "."
	}
	return field
}

// limitChange is one row of the preview.
type limitChange struct {
	name          string
	before, after int64
}

// maxPreviewedValues keeps the preview of a quota with many listed values short.
const maxPreviewedValues = 5

// changes returns the preview's rows, and how many listed values it leaves out.
func (t TopUp) changes() (changes []limitChange, omitted int) {
	before, after := &t.Effect.Before, &t.Effect.After
	if before.Included != nil {
		changes = append(changes, limitChange{"Included", *before.Included, *after.Included})
	}
	name := "Limit"
	if before.Per != limiter.PerAccount {
		name += " per " + string(before.Per)
	}
	if before.By != "" && t.Label == "" && len(before.Limits) > 0 {
		values := slices.Sorted(maps.Keys(before.Limits))
		omitted = max(len(values)-maxPreviewedValues, 0)
		for _, value := range values[:len(values)-omitted] {
			changes = append(changes, limitChange{name + " for " + value, before.LimitFor(value), after.LimitFor(value)})
		}
		name += " by default"
	}
	if !before.IsUncapped() {
		changes = append(changes, limitChange{name, before.LimitFor(t.Label), after.LimitFor(t.Label)})
	}
	return changes, omitted
}
