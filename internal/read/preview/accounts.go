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

// previewRows bounds the usage that a preview replays.
const previewRows = 50_000

// candidate is an account that may have reached a limit.
type candidate struct {
	postgres.DemandCeiling
	account *model.Account
	rations [2][]ration
	// These are the most that it can have used of any rule and, if that passes
	// 1, of a changed one.
	share, changedShare float64
}

// readDemand picks the accounts to replay and reads their usage, from as long
// before the preview as the rules remember. It counts the accounts into p.
func (e Estimator) readDemand(ctx context.Context, c *comparison, p *Preview) (map[int64]*candidate, []postgres.DemandRow, error) {
	daysFrom, hoursFrom := p.From.Add(-c.memory).Truncate(day), p.From.Add(-min(c.memory, day)).Truncate(day)
	minutesFrom, end := p.To.Add(time.Hour-day).Truncate(time.Hour), p.To.Add(time.Minute)
	ceilings, err := e.DB.DemandCeilings(ctx, c.current.Name, hoursFrom, minutesFrom, p.From.Add(-c.sliding))
	if err != nil {
		return nil, nil, err
	}

	near := e.nearLimit(c, ceilings, p.To)
	chosen, rows, minuteRows := map[int64]*candidate{}, int64(0), int64(0)
	for _, account := range near {
		if size := account.HourRows + account.Series*int64(hoursFrom.Sub(daysFrom)/day); rows+size <= previewRows {
			chosen[account.AccountID], rows, minuteRows = account, rows+size, minuteRows+account.MinuteRows
		}
	}
	p.Active, p.NearLimit, p.Replayed = int64(len(ceilings)), int64(len(near)), int64(len(chosen))
	if rows+minuteRows > previewRows { // more accounts matter more than a finer last day
		minutesFrom = end
	}
	demand, err := e.DB.Demand(ctx, slices.Collect(maps.Keys(chosen)), []postgres.Span{
		{Grain: postgres.Days, Period: model.Period{Start: daysFrom, End: hoursFrom}},
		{Grain: postgres.Hours, Period: model.Period{Start: hoursFrom, End: minutesFrom}},
		{Grain: postgres.Minutes, Period: model.Period{Start: minutesFrom, End: end}},
	})
	return chosen, demand, err
}

// nearLimit drops the accounts that no rule can have refused. Those that a
// changed rule presses hardest come first.
func (e Estimator) nearLimit(c *comparison, ceilings []postgres.DemandCeiling, now time.Time) (near []*candidate) {
	for _, ceiling := range ceilings {
		subject, found := e.Catalog.ByScope(model.Scope{AccountID: ceiling.AccountID})
		if !found {
			continue
		}
		account := &candidate{DemandCeiling: ceiling, account: subject.Account(), rations: c.rationsFor(subject.Account(), now)}
		for _, rule := range slices.Concat(account.rations[:]...) {
			share := rule.mostAsked(&ceiling) / max(min(rule.limit, rule.size), 0.5) // a limit may be 0
			if account.share = max(account.share, share); rule.changed && share > 1 {
				account.changedShare = max(account.changedShare, share)
			}
		}
		if account.share > 1 {
			near = append(near, account)
		}
	}
	slices.SortFunc(near, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.changedShare, a.changedShare), cmp.Compare(b.share, a.share), cmp.Compare(a.AccountID, b.AccountID))
	})
	return near
}

// mostAsked returns a ceiling on what an account asked of the rule in one window.
func (r *ration) mostAsked(c *postgres.DemandCeiling) float64 {
	if r.isLong() {
		price := max(c.Day.Cost/max(c.Day.Requests, 1), 1)
		return r.amountOf(postgres.Load{Requests: c.Billed.Requests, Cost: c.Billed.Cost + c.Refused*price})
	}
	minute := c.KeyMinute
	if r.perAccount {
		minute = c.Minute
	}
	days := 2.0 // a window may lie across midnight
	if r.algorithm == limiter.SlidingWindow && r.memory() > day {
		days++
	}
	minutes := float64(r.minutes)
	if r.algorithm != limiter.FixedWindow { // its window need not start with a minute
		minutes++
	}
	return min(minutes*r.amountOf(minute), days*r.amountOf(c.Day))
}
