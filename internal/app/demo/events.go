package demo

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/jobs/alerts"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// addRetryLoop adds some minutes, three hours ago, in which one client keeps retrying the map route.
// It returns the event that those refusals raise.
func (h *history) addRetryLoop(c *catalog.Catalog, now time.Time, minutes int64) model.EventCandidate {
	const retriesPerMinute = 300
	subject, _ := c.ByKey(client{account: "sample-newsroom", key: "widget"}.secret(), now)
	end := now.Add(-3 * time.Hour)
	high := model.HighRefusals{Period: model.Period{Start: end.Add(-time.Duration(minutes) * time.Minute), End: end}}
	for at := high.Start; at.Before(end); at = at.Add(time.Minute) {
		h.rows = append(h.rows, postgres.UsageRow{
			Scope: subject.Scope(), Minute: at, Rule: "maps", Billing: subject.BillingPeriod(at), Requests: retriesPerMinute, Cost: retriesPerMinute,
		})
	}
	for _, row := range h.rows {
		switch {
		case row.Scope != subject.Scope() || !high.Contains(row.Minute):
		case row.Rule == "":
			high.Add(model.Tally{Allowed: row.Requests, Cost: row.Cost})
		default:
			high.Refused += row.Requests
		}
	}
	return alerts.RefusalsEvent(high, subject.Key(), end)
}

// events returns the events that the history would have raised, oldest first.
func (h *history) events(c *catalog.Catalog, settings model.AlertSettings, now time.Time) []model.EventCandidate {
	events := []model.EventCandidate{h.addRetryLoop(c, now, settings.RefusalMinutes)}
	used, reached := map[accountPeriod]int64{}, map[accountPeriod]int{}
	for _, row := range h.rows {
		if row.Rule != "" {
			continue
		}
		subject, _ := c.ByScope(row.Scope)
		period := accountPeriod{row.AccountID, row.Billing.Start.Unix()}
		used[period] += row.Cost
		rule := subject.Plan().Rule("monthly")
		quota := model.Crossing{Rule: rule.Name, Window: rule.Window, Limit: rule.Limit, Used: used[period], ResetsAt: row.Billing.End.UTC()}
		found := alerts.QuotaEvents(quota, settings.QuotaThresholds, row.AccountID, nil, row.Minute)
		events = append(events, found[reached[period]:]...)
		reached[period] = len(found)
	}
	slices.SortStableFunc(events, func(a, b model.EventCandidate) int { return a.At.Compare(b.At) })
	return events
}
