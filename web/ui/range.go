package ui

import (
	"net/url"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// The query parameters of a page's range and zone.
const (
	presetParam  = "range"
	fromParam    = "from"
	toParam      = "to"
	throughParam = "through"
	zoneParam    = "tz"
)

var periodParams = []string{presetParam, fromParam, toParam, throughParam}

// RangeParams returns the range that a URL asks for.
func RangeParams(u *url.URL) report.RangeParams {
	query := u.Query()
	return report.RangeParams{
		Preset: report.RangePreset(query.Get(presetParam)), Zone: query.Get(zoneParam),
		From: model.DateTime(query.Get(fromParam)), To: model.DateTime(query.Get(toParam)), Through: model.DateTime(query.Get(throughParam)),
	}
}

// presetName has a preset's label, and a phrase that can follow "in".
type presetName struct{ label, phrase string }

var (
	presetNames = map[report.RangePreset]presetName{
		report.LastHour:    {"Last hour", "the last hour"},
		report.Last24Hours: {"Last 24 hours", "the last 24 hours"},
		report.Last7Days:   {"Last 7 days", "the last 7 days"},
		report.Last30Days:  {"Last 30 days", "the last 30 days"},
		report.Last90Days:  {"Last 90 days", "the last 90 days"},
		report.ThisPeriod:  {"Current billing period", "the current billing period"},
		report.LastPeriod:  {"Previous billing period", "the previous billing period"},
	}
	monthNames = map[report.RangePreset]presetName{
		report.ThisPeriod: {"Current month", "the current month"},
		report.LastPeriod: {"Previous month", "the previous month"},
	}
)

func (l Layout) nameOf(preset report.RangePreset) presetName {
	if name, isMonth := monthNames[preset]; isMonth && !l.Range.HasBillingPeriods {
		return name
	}
	if preset == "" {
		return presetName{l.FormatPeriod(l.Range.Period), "the chosen range"}
	}
	return presetNames[preset]
}

// RangePhrase names the page's range, to follow "in": "the last 24 hours".
func (l Layout) RangePhrase() string {
	return l.nameOf(l.Range.Preset).phrase
}

// zoneName returns "" on a page without a range, whose times are in the viewer's zone.
func (l Layout) zoneName() string {
	if l.Range.Zone == nil {
		return ""
	}
	return l.Range.Zone.String()
}

// FormatPeriod formats a period in the page's zone.
func (l Layout) FormatPeriod(period model.Period) string {
	if days, areWhole := formatWholeDays(period, l.Range.Zone); areWhole {
		return days
	}
	start, end := period.Start.In(l.Range.Zone), period.End.In(l.Range.Zone)
	switch {
	case start.Format(time.DateOnly) == end.Add(-time.Second).Format(time.DateOnly):
		return start.Format("Jan 2, 15:04") + " – " + end.Format("15:04")
	case start.Year() == end.Year():
		return start.Format("Jan 2, 15:04") + " – " + end.Format("Jan 2, 15:04")
	}
	return start.Format("Jan 2, 2006, 15:04") + " – " + end.Format("Jan 2, 2006, 15:04")
}

// formatWholeDays gives the first and the last day of a period, if it runs from midnight to midnight.
func formatWholeDays(period model.Period, zone *time.Location) (_ string, areWhole bool) {
	const date = "Jan 2, 2006"
	start, end := period.Start.In(zone), period.End.In(zone)
	switch last := end.Add(-time.Second); {
	case start.Format("15:04") != "00:00" || end.Format("15:04") != "00:00":
		return "", false
	case start.Format(date) == last.Format(date):
		return start.Format(date), true
	case start.Year() == last.Year():
		return start.Format("Jan 2") + " – " + last.Format(date), true
	default:
		return start.Format(date) + " – " + last.Format(date), true
	}
}

// WithRange copies the range and time zone from the page's URL to a link.
func (l Layout) WithRange(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return link
	}
	query, current := u.Query(), l.URL.Query()
	for _, name := range append([]string{zoneParam}, periodParams...) {
		if value := current.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// WithShownRange is like [Layout.WithRange], but also names the page's default range, which the target may not share.
func (l Layout) WithShownRange(link string) string {
	l.URL = withParameter(l.URL, presetParam, string(l.Range.Preset))
	return l.WithRange(link)
}

// withoutRange returns the page's URL without its range and page number. The time zone stays.
func (l Layout) withoutRange() *url.URL {
	u := withParameter(l.URL, "page", "")
	for _, name := range periodParams {
		u = withParameter(u, name, "")
	}
	return u
}

// zoomedTo returns the page's URL for a custom range.
func (l Layout) zoomedTo(period model.Period) *url.URL {
	return withPeriod(l.withoutRange(), period)
}

func withPeriod(u *url.URL, period model.Period) *url.URL {
	return withParameter(withParameter(u, fromParam, string(model.DateTimeOf(period.Start))), toParam, string(model.DateTimeOf(period.End)))
}
