package portalui

import (
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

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
