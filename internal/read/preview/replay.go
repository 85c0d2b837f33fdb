package preview

import (
	"math"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	secondsPerMinute = 60
	minutesPerHour   = 60
	minutesPerDay    = 24 * minutesPerHour
)

// arrivalPattern is an assumption about when requests arrived. Usage records only the total of a
// minute, or the total and the peak minute of an hour. The truth lies roughly between the two patterns.
type arrivalPattern int

const (
	// even spreads the rest of an hour over its other minutes, and each minute's requests over the minute.
	even arrivalPattern = iota
	// bursty packs the rest of an hour into minutes as busy as the peak. Each minute's requests arrive
	// at once, right after the previous minute's.
	bursty
)

// estimateAccount replays an account's rows, which are sorted by time, in both arrival patterns.
func (c *comparison) estimateAccount(account *candidate, rows []postgres.DemandRow, from time.Time) AccountPreview {
	rows = slices.DeleteFunc(rows, func(row postgres.DemandRow) bool { return row.Rule != "" && c.ignored[model.Fold(row.Rule)] })
	evenly, inBursts := c.replay(account, rows, even, from), c.replay(account, rows, bursty, from)
	refusedBy := func(version int) Range {
		a, b := evenly.limiters[version].totalRefused(), inBursts.limiters[version].totalRefused()
		return Range{Low: min(a, b), High: max(a, b)}
	}
	return AccountPreview{
		Account: account.account.Name, Requests: int64(math.Round(evenly.requests)),
		Current: refusedBy(currentVersion), Proposed: refusedBy(proposedVersion), Rule: inBursts.limiters[proposedVersion].strictestRule(),
	}
}

// replay is one pass over an account's usage, against both versions of the plan.
type replay struct {
	pattern  arrivalPattern
	limiters [2]*approxLimiter // indexed like rulesByVersion
	requests float64
	keyHours []keyHour // a buffer that every hour reuses
}

func (c *comparison) replay(account *candidate, rows []postgres.DemandRow, pattern arrivalPattern, from time.Time) *replay {
	r := &replay{pattern: pattern}
	for version, rules := range account.rules {
		r.limiters[version] = newApproxLimiter(rules, account.account.Calendar(), pattern, c.maxCost)
	}
	// Usage from before the preview only fills the counters, so its results are discarded.
	r.run(takeWhile(&rows, func(row *postgres.DemandRow) bool { return row.Start.Before(from) }))
	r.requests = 0
	for _, l := range r.limiters {
		clear(l.refused)
	}
	r.run(rows)
	return r
}

func (r *replay) run(rows []postgres.DemandRow) {
	for len(rows) > 0 {
		start := rows[0].Start.Truncate(time.Hour)
		group := takeWhile(&rows, func(row *postgres.DemandRow) bool { return row.Start.Sub(start) < time.Hour })
		if group[0].Grain == postgres.Days {
			r.runDay(unixMinute(start), group)
		} else {
			r.runHour(unixMinute(start), group)
		}
	}
}

// runDay fills the counters of multi-day rules. Requests that a shorter rule refused never reached them.
func (r *replay) runDay(startMinute int64, rows []postgres.DemandRow) {
	// If a period starts during the day, one pattern puts the day's usage before that and the other after.
	if r.pattern == bursty {
		startMinute += minutesPerDay - 1
	}
	for _, row := range rows {
		if rule := r.limiters[currentVersion].rule(row.Rule); rule == nil || rule.isMultiDay() {
			r.limiters[currentVersion].chargeDay(row.KeyID, startMinute, row.Total)
			r.limiters[proposedVersion].chargeDay(row.KeyID, startMinute, row.Total)
		}
	}
}

// keyHour is what one key requested in one hour.
type keyHour struct {
	counters    [2][]*counter // indexed like rulesByVersion
	total, peak postgres.Load
	otherPeak   postgres.Load // the highest peak of refusals that may lie in a different minute
	minutes     [minutesPerHour]postgres.Load
}

func (r *replay) runHour(startMinute int64, rows []postgres.DemandRow) {
	current, proposed := r.limiters[currentVersion], r.limiters[proposedVersion]
	r.keyHours = r.keyHours[:0]
	indexByKey := map[int64]int{}
	for _, row := range rows {
		if _, seen := indexByKey[row.KeyID]; !seen {
			indexByKey[row.KeyID] = len(r.keyHours)
			r.keyHours = append(r.keyHours, keyHour{counters: [2][]*counter{current.countersOf(row.KeyID), proposed.countersOf(row.KeyID)}})
		}
		r.addRow(&r.keyHours[indexByKey[row.KeyID]], &row, startMinute)
	}
	for i := range r.keyHours {
		r.keyHours[i].distribute(r.pattern, i)
	}
	for minute := range int64(minutesPerHour) {
		for i := range r.keyHours {
			h := &r.keyHours[i]
			if load := h.minutes[minute]; load.Requests > 0 {
				r.requests += load.Requests
				current.check(h.counters[currentVersion], startMinute+minute, load)
				proposed.check(h.counters[proposedVersion], startMinute+minute, load)
			}
		}
	}
}

func (r *replay) addRow(h *keyHour, row *postgres.DemandRow, startMinute int64) {
	if row.Grain == postgres.Minutes {
		minute := &h.minutes[unixMinute(row.Start)-startMinute]
		*minute = sum(*minute, row.Total)
		return
	}
	h.total = sum(h.total, row.Total)
	// A one-minute rule refuses only in the busiest minutes. Other rules' refusals may peak at another time.
	rule := r.limiters[currentVersion].rule(row.Rule)
	if r.pattern == bursty || row.Rule == "" || (rule != nil && rule.windowMinutes == 1) {
		h.peak = sum(h.peak, row.Peak)
	} else {
		h.otherPeak = postgres.Load{Requests: max(h.otherPeak.Requests, row.Peak.Requests), Cost: max(h.otherPeak.Cost, row.Peak.Cost)}
	}
}

// distribute divides the hour's total among its minutes. In the even pattern, each key peaks in a
// different minute.
func (h *keyHour) distribute(pattern arrivalPattern, keyIndex int) {
	// A refund can leave a total below its peak.
	peak := postgres.Load{
		Requests: min(max(h.peak.Requests, h.otherPeak.Requests), h.total.Requests),
		Cost:     min(max(h.peak.Cost, h.otherPeak.Cost), h.total.Cost),
	}
	if peak.Requests <= 0 {
		return
	}
	rest := sum(h.total, scale(peak, -1))
	busyMinutes := min(rest.Requests, minutesPerHour-1)
	peakMinute, stride := keyIndex, (minutesPerHour-1)/max(busyMinutes, 1)
	if pattern == bursty {
		busyMinutes = min(max(rest.Requests/peak.Requests, rest.Cost/max(peak.Cost, 1)), busyMinutes)
		peakMinute, stride = 0, 1
	}
	h.minutes[peakMinute%minutesPerHour] = peak
	for i := 0.0; i < busyMinutes; i++ {
		h.minutes[(peakMinute+1+int(i*stride))%minutesPerHour] = scale(rest, min(busyMinutes-i, 1)/busyMinutes)
	}
}

func unixMinute(t time.Time) int64 {
	return t.Unix() / secondsPerMinute
}

func sum(a, b postgres.Load) postgres.Load {
	return postgres.Load{Requests: a.Requests + b.Requests, Cost: a.Cost + b.Cost}
}

func scale(load postgres.Load, factor float64) postgres.Load {
	return postgres.Load{Requests: load.Requests * factor, Cost: load.Cost * factor}
}
