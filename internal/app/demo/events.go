package demo

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/alerts"
	"github.com/quotaline/quotaline/internal/model"
)

// addRetryLoop adds some minutes, three hours ago, in which one client keeps retrying the map route.
// It returns the event that those refusals raise.
func (h *history) addRetryLoop(now time.Time, minutes int64) model.EventCandidate {
	const retriesPerMinute = 300
	subject, _ := h.catalog.ByKey(client{account: "sample-newsroom", key: "widget"}.secret(), now)
	end := now.Add(-3 * time.Hour)
	high := model.HighRefusals{Period: model.Period{Start: end.Add(-time.Duration(minutes) * time.Minute), End: end}}
	for at := high.Start; at.Before(end); at = at.Add(time.Minute) {
		h.addOutcome(subject, at, outcome{route: mapRoute, refusedBy: "maps"}, retriesPerMinute)
	}
	for _, row := range h.rows {
		switch {
		case row.Scope != subject.Scope() || !high.Contains(row.At):
		case row.RefusedBy == "":
			high.Add(model.Tally{Allowed: row.Requests, Cost: row.Cost})
		default:
			high.Refused += row.Requests
		}
	}
	return alerts.RefusalsEvent(high, subject.Key(), end)
}

// events returns the events that the history would have raised, oldest first.
func (h *history) events(settings model.AlertSettings, now time.Time) []model.EventCandidate {
	events := []model.EventCandidate{h.addRetryLoop(now, settings.RefusalMinutes)}
	used, reached := map[accountPeriod]int64{}, map[accountPeriod]int{}
	for _, row := range h.rows {
		if row.RefusedBy != "" {
			continue
		}
		subject, _ := h.catalog.ByScope(row.Scope)
		period := accountPeriod{row.AccountID, row.Periods.Month.Start.Unix()}
		used[period] += row.Cost
		rule := subject.Plan().Rule("monthly")
		quota := model.Crossing{Rule: rule.Name, Window: rule.Window, Limit: rule.Limit, Used: used[period], ResetsAt: row.Periods.Month.End.UTC()}
		found := alerts.QuotaEvents(quota, settings.QuotaThresholds, row.AccountID, nil, row.At)
		events = append(events, found[reached[period]:]...)
		reached[period] = len(found)
	}
	slices.SortStableFunc(events, func(a, b model.EventCandidate) int { return a.At.Compare(b.At) })
	return events
}
