package demo

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

const (
	day         = 24 * time.Hour
	historyDays = 31
)

func historyStart(now time.Time) time.Time {
	return now.Add(-historyDays * day).Truncate(time.Hour)
}

type accountPeriod struct{ account, periodStart int64 }

// history is generated usage that obeys the sample plans.
type history struct {
	catalog *catalog.Catalog
	rows    []usage.Decision
	spent   map[accountPeriod]int64
	// modelRows are the usage of the language models, oldest first.
	modelRows []usage.Decision
}

func generateHistory(c *catalog.Catalog, now time.Time) history {
	h := history{catalog: c, spent: map[accountPeriod]int64{}}
	for at := historyStart(now); at.Before(now); {
		minutes := int64(1)
		if now.Sub(at) > model.MinuteRetention+time.Hour { // older usage is kept only by the hour
			minutes = 60
		}
		for _, client := range clients {
			subject, _ := c.ByKey(client.secret(), now)
			h.add(client, subject, at, minutes)
		}
		at = at.Add(time.Duration(minutes) * time.Minute)
	}
	h.addModels(now)
	return h
}

// monthlyUse returns what an account has used of its rule "monthly" in the running month, for each
// value of that rule's label. A rule without a label has it all under "".
func (h *history) monthlyUse(account catalog.Subject, now time.Time) map[string]int64 {
	id, month, plan := account.Scope().AccountID, account.Periods(now).Month, account.Plan()
	if !plan.IsPriced() {
		return map[string]int64{"": h.spent[accountPeriod{id, month.Start.Unix()}]}
	}
	label, spend := plan.Rule("monthly").By, map[string]int64{}
	for _, row := range h.modelRows {
		if row.AccountID == id && month.Contains(row.At) {
			spend[row.Labels[label]] += row.Units[limiter.UnitSpend]
		}
	}
	return spend
}

// outcome is what happened to some of a client's requests.
type outcome struct {
	route     string
	refusedBy string // or "" if they were allowed
	shadowed  bool
}

func (h *history) add(c client, subject catalog.Subject, at time.Time, minutes int64) {
	plan, mapCost := subject.Plan(), subject.Plan().Costs[0].Cost
	account := accountPeriod{subject.Scope().AccountID, subject.Periods(at).Month.Start.Unix()}
	requests := map[outcome]int64{}
	shadow := slices.IndexFunc(plan.Rules, model.Rule.InShadow)
	for minute := range minutes {
		sent := c.rateAt(at.Add(time.Duration(minute)*time.Minute)) * 60 * (0.9 + 0.2*rand.Float64())
		maps := int64(sent * c.mapShare)
		forecasts := int64(sent) - maps
		allowedMaps := min(maps, plan.Rule("maps").Limit)
		allowedForecasts := min(forecasts, plan.Rule("minute").Limit-allowedMaps)
		cost := allowedForecasts + allowedMaps*mapCost
		if h.spent[account]+cost > plan.Rule("monthly").Limit {
			requests[outcome{route: forecastRoute, refusedBy: "monthly"}] += forecasts
			requests[outcome{route: mapRoute, refusedBy: "monthly"}] += maps
			continue
		}
		h.spent[account] += cost
		var shadowed int64
		if shadow >= 0 {
			shadowed = min(max(allowedForecasts+allowedMaps-plan.Rules[shadow].Limit, 0), allowedForecasts)
		}
		requests[outcome{route: mapRoute}] += allowedMaps
		requests[outcome{route: forecastRoute}] += allowedForecasts - shadowed
		requests[outcome{route: forecastRoute, shadowed: true}] += shadowed
		requests[outcome{route: mapRoute, refusedBy: "maps"}] += maps - allowedMaps
		requests[outcome{route: forecastRoute, refusedBy: "minute"}] += forecasts - allowedForecasts
	}
	for o, count := range requests {
		if count > 0 {
			h.addOutcome(subject, at, o, count)
		}
	}
}

func (h *history) addOutcome(subject catalog.Subject, minute time.Time, o outcome, requests int64) {
	plan, at := subject.Plan(), minute.Add(time.Duration(30+rand.IntN(30))*time.Second)
	row := usage.Decision{
		Scope: subject.Scope(), At: at, Periods: subject.Periods(at), Plan: plan.Name, Endpoint: h.catalog.Endpoint(subject, o.route),
		Requests: requests, Cost: requests, RefusedBy: o.refusedBy, Version: subject.PlanVersion(),
	}
	switch rule := plan.Rule(o.refusedBy); {
	case rule != nil:
		row.Refusal = model.RefusalSample{Route: o.route, RetryAfter: 3 * time.Second, Limit: rule.Limit, Capacity: rule.Limit, Needed: 1}
	case o.shadowed:
		row.WouldRefuse = 1 << slices.IndexFunc(plan.Rules, model.Rule.InShadow)
	case o.route == mapRoute:
		row.Cost *= plan.Costs[0].Cost
	}
	h.rows = append(h.rows, row)
}
