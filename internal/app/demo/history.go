package demo

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

const (
	day = 24 * time.Hour
	// historyDays covers a month and the one before it.
	historyDays = 62
)

func historyStart(now time.Time) time.Time {
	return now.Add(-historyDays * day).Truncate(day)
}

// history is generated usage that obeys the sample plans.
type history struct {
	catalog *catalog.Catalog
	now     time.Time
	// spike is the hour of the retry loop.
	spike model.Period
	// rows are oldest first.
	rows []usage.Decision
}

func generateHistory(c *catalog.Catalog, now time.Time) *history {
	spikeEnd := now.Truncate(time.Hour).Add(-3 * time.Hour)
	h := &history{catalog: c, now: now, spike: model.Period{Start: spikeEnd.Add(-time.Hour), End: spikeEnd}}
	for _, key := range simulatedKeys(c, now) {
		for start := historyStart(now); start.Before(now); {
			step := model.Period{Start: start, End: h.stepEnd(key.subject, start)}
			h.rows = append(h.rows, key.usageIn(step, h.spike)...)
			start = step.End
		}
	}
	slices.SortStableFunc(h.rows, func(a, b usage.Decision) int { return a.At.Compare(b.At) })
	return h
}

// hourly returns the period in which each row covers an hour. Later rows cover a minute, and earlier rows a day.
func (h *history) hourly() model.Period {
	return model.Period{Start: h.now.Add(-model.HourRetention - day), End: h.now.Add(-model.MinuteRetention - time.Hour)}
}

// stepEnd returns the end of the time that one row covers. Rows are as coarse as what history keeps
// at their age, so that the demo starts quickly.
func (h *history) stepEnd(subject catalog.Subject, start time.Time) time.Time {
	switch hourly := h.hourly(); {
	case !start.Before(hourly.End):
		return start.Add(time.Minute)
	case hourly.Contains(start):
		return start.Add(time.Hour)
	default: // A row crosses neither the account's midnight nor midnight UTC.
		return model.Earlier(subject.Periods(start).Day.End, start.Truncate(day).Add(day))
	}
}

// quotaCharge returns what a row adds to its plan's rule "monthly".
func quotaCharge(row *usage.Decision) int64 {
	switch {
	case row.RefusedBy != "":
		return 0
	case row.Version.IsPriced():
		return row.Units[limiter.UnitSpend]
	default:
		return row.Cost
	}
}

// monthlyUse returns what an account has used of its rule "monthly" in a period, for each value of
// that rule's label. A rule without a label has it all under "".
func (h *history) monthlyUse(accountID int64, period model.Period) map[string]int64 {
	used := map[string]int64{}
	for i := range h.rows {
		if row := &h.rows[i]; row.AccountID == accountID && period.Contains(row.At) {
			used[row.Labels[row.Version.Rule(monthlyRule).By]] += quotaCharge(row)
		}
	}
	return used
}
