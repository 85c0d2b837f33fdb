package demo

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/alerts"
	"github.com/quotaline/quotaline/internal/model"
)

// events returns the events that the history would have raised, oldest first.
func (h *history) events(settings model.AlertSettings) []model.EventCandidate {
	events := append(h.quotaEvents(settings.QuotaThresholds), h.spikeEvent(time.Duration(settings.RefusalMinutes)*time.Minute))
	slices.SortStableFunc(events, func(a, b model.EventCandidate) int { return a.At.Compare(b.At) })
	return events
}

// spikeEvent returns the event that the retry loop raised once it had lasted for a while.
func (h *history) spikeEvent(after time.Duration) model.EventCandidate {
	culprit := clients[slices.IndexFunc(clients, func(c client) bool { return c.hasRetryLoop })]
	subject, _ := h.catalog.ByKey(culprit.secret(), h.now)
	high := model.HighRefusals{Period: model.Period{Start: h.spike.Start, End: h.spike.Start.Add(after)}}
	for i := range h.rows {
		switch row := &h.rows[i]; {
		case row.Scope != subject.Scope() || !high.Contains(row.At):
		case row.RefusedBy == "":
			high.Add(model.Tally{Allowed: row.Requests, Cost: row.Cost})
		default:
			high.Refused += row.Requests
		}
	}
	return alerts.RefusalsEvent(high, subject.Key(), high.End)
}

// quotaEvents leaves the quotas of money to the watcher, which notices them at the first live request.
func (h *history) quotaEvents(thresholds []int64) (events []model.EventCandidate) {
	type accountPeriod struct{ account, start int64 }
	used, reached := map[accountPeriod]int64{}, map[accountPeriod]int{}
	for i := range h.rows {
		row := &h.rows[i]
		if row.AccountID == 0 || row.Version.IsPriced() {
			continue
		}
		period, rule := accountPeriod{row.AccountID, row.Periods.Month.Start.Unix()}, row.Version.Rule(monthlyRule)
		used[period] += quotaCharge(row)
		quota := model.Crossing{Rule: rule.Name, Window: rule.Window, Limit: rule.Limit, Used: used[period], ResetsAt: row.Periods.Month.End.UTC()}
		found := alerts.QuotaEvents(quota, thresholds, row.AccountID, nil, row.At)
		for _, event := range found[reached[period]:] {
			event.MailTopic = "" // Past events send no mail.
			events = append(events, event)
		}
		reached[period] = len(found)
	}
	return events
}
