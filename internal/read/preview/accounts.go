package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// maxRows is the most rows of usage that a preview replays.
const maxRows = 50_000

// candidate is an account that may have reached a limit.
type candidate struct {
	postgres.DemandCeiling
	account *model.Account
	rules   rulesByVersion
	// utilization is the highest ratio of demand to limit that the account can have reached under
	// any rule. changedUtilization is the same for the changed rules, or 0 if it is not above 1.
	utilization, changedUtilization float64
}

// readDemand selects the accounts to replay, records their numbers in p, and reads their usage.
// The usage starts before p.From, so that the counters are already filled when the preview begins.
func (e Estimator) readDemand(ctx context.Context, c *comparison, p *Preview) (map[int64]*candidate, []postgres.DemandRow, error) {
	daysFrom := p.From.Add(-c.lookback).Truncate(day)
	hoursFrom := p.From.Add(-min(c.lookback, day)).Truncate(day)
	minutesFrom := p.To.Add(time.Hour - day).Truncate(time.Hour)
	end := p.To.Add(time.Minute)
	ceilings, err := e.DB.DemandCeilings(ctx, c.current.Name, hoursFrom, minutesFrom, p.From.Add(-c.rateLimitLookback))
	if err != nil {
		return nil, nil, err
	}

	candidates := e.accountsNearLimit(c, ceilings, p.To)
	selected := map[int64]*candidate{}
	var rows, minuteRows int64
	for _, account := range candidates {
		size := account.HourRows + account.Series*int64(hoursFrom.Sub(daysFrom)/day)
		if rows+size <= maxRows {
			selected[account.AccountID] = account
			rows += size
			minuteRows += account.MinuteRows
		}
	}
	p.Active, p.NearLimit, p.Replayed = int64(len(ceilings)), int64(len(candidates)), int64(len(selected))
	if rows+minuteRows > maxRows { // Covering more accounts matters more than reading the last day by the minute.
		minutesFrom = end
	}
	demand, err := e.DB.Demand(ctx, slices.Collect(maps.Keys(selected)), []postgres.Span{
		{Grain: postgres.Days, Period: model.Period{Start: daysFrom, End: hoursFrom}},
		{Grain: postgres.Hours, Period: model.Period{Start: hoursFrom, End: minutesFrom}},
		{Grain: postgres.Minutes, Period: model.Period{Start: minutesFrom, End: end}},
	})
	return selected, demand, err
}

// accountsNearLimit returns the accounts that a rule may have refused. The accounts that exceed a
// changed rule the most come first.
func (e Estimator) accountsNearLimit(c *comparison, ceilings []postgres.DemandCeiling, now time.Time) (candidates []*candidate) {
	for _, ceiling := range ceilings {
		subject, found := e.Catalog.ByScope(model.Scope{AccountID: ceiling.AccountID})
		if !found {
			continue
		}
		account := &candidate{DemandCeiling: ceiling, account: subject.Account(), rules: c.rulesFor(subject.Account(), now)}
		for _, rule := range slices.Concat(account.rules[:]...) {
			utilization := rule.maxDemand(&ceiling) / max(min(rule.limit, rule.capacity), 0.5) // A limit may be 0.
			account.utilization = max(account.utilization, utilization)
			if rule.changed && utilization > 1 {
				account.changedUtilization = max(account.changedUtilization, utilization)
			}
		}
		if account.utilization > 1 {
			candidates = append(candidates, account)
		}
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.changedUtilization, a.changedUtilization), cmp.Compare(b.utilization, a.utilization), cmp.Compare(a.AccountID, b.AccountID))
	})
	return candidates
}

// maxDemand returns an upper bound on what an account requested in one window of the rule.
func (r *estimatedRule) maxDemand(c *postgres.DemandCeiling) float64 {
	if r.isMultiDay() {
		averageCost := max(c.Day.Cost/max(c.Day.Requests, 1), 1)
		return r.amountOf(postgres.Load{Requests: c.Billed.Requests, Cost: c.Billed.Cost + c.Refused*averageCost})
	}
	minute := c.KeyMinute
	if r.perAccount {
		minute = c.Minute
	}
	days := 2.0 // A window may span midnight.
	if r.algorithm == limiter.SlidingWindow && r.lookback() > day {
		days++
	}
	minutes := float64(r.windowMinutes)
	if r.algorithm != limiter.FixedWindow { // The window may start in the middle of a minute.
		minutes++
	}
	return min(minutes*r.amountOf(minute), days*r.amountOf(c.Day))
}
