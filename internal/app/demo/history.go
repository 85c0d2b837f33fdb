package demo

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
)

const (
	day         = 24 * time.Hour
	historyDays = 31
)

var actor = model.Actor{Name: "--demo", Role: model.RoleAdmin}

// daysIntoPeriod places each account in its billing month, so that on any date
// one is near its quota and another is on track to exceed it.
var daysIntoPeriod = map[string]int{"sample-airline": 12, "sample-farms": 26, "sample-travel": 19, "sample-newsroom": 8}

// Seed fills an empty database with the sample config, a generated month of usage,
// and matching counters and events. It leaves an earlier demo as it is.
func Seed(ctx context.Context, c *control.Control) error {
	// The plans are backdated, because a shadow rule's figures start when the rule was created.
	backdated := *c
	backdated.Now = func() time.Time { return c.Now().Add(-historyDays * day).Truncate(time.Hour) }
	outcome, err := backdated.ApplyDemo(ctx, config)
	if err != nil || len(outcome.Changes) == 0 {
		return err
	}
	now := c.Now().UTC().Truncate(time.Minute)
	for name, days := range daysIntoPeriod {
		anchor := model.DateTime(now.AddDate(0, 0, -days).Format(time.DateOnly))
		if _, _, err := c.UpdateAccount(ctx, actor, name, model.AccountChange{BillingAnchor: model.Present(anchor)}, ""); err != nil {
			return err
		}
	}
	settings, err := c.UpdateSettings(ctx, actor, model.SettingsChange{ProductName: model.Present("Sample Weather API")}, "")
	if err != nil {
		return err
	}
	past := generateHistory(c.Catalog, now)
	events := past.events(settings.AlertSettings, now)
	recorder := usage.NewRecorder(c.DB, c.Now, c.Log)
	for i := range past.rows {
		recorder.Record(&past.rows[i])
	}
	if err := recorder.Sync(ctx); err != nil {
		return err
	}
	for name := range daysIntoPeriod {
		subject, _ := c.Catalog.ByAccount(name)
		spent := past.spent[accountPeriod{subject.Scope().AccountID, subject.Periods(now).Month.Start.Unix()}]
		if _, err := c.SetCounter(ctx, actor, control.Counter{Account: name, Rule: "monthly"}, model.AmountTextOf(spent), ""); err != nil {
			return err
		}
	}
	if err := c.DB.RaiseEvents(ctx, events); err != nil {
		return err
	}
	_, err = c.CreateRequest(ctx, actor, "sample-farms", model.UpgradeRequest{Rule: "monthly", Amount: 500_000, Message: "We added sensors this month."}, "")
	return err
}

type accountPeriod struct{ account, periodStart int64 }

// history is generated usage that obeys the sample plans.
type history struct {
	catalog *catalog.Catalog
	rows    []usage.Decision
	spent   map[accountPeriod]int64
}

func generateHistory(c *catalog.Catalog, now time.Time) history {
	h := history{catalog: c, spent: map[accountPeriod]int64{}}
	for at := now.Add(-historyDays * day).Truncate(time.Hour); at.Before(now); {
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
	return h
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
