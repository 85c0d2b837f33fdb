package demo

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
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
	events := past.events(c.Catalog, settings.AlertSettings, now)
	if err := c.DB.AddUsage(ctx, &postgres.UsageBatch{Writer: "demo", Rows: past.rows}); err != nil {
		return err
	}
	for name := range daysIntoPeriod {
		subject, _ := c.Catalog.ByAccount(name)
		spent := past.spent[accountPeriod{subject.Scope().AccountID, subject.BillingPeriod(now).Start.Unix()}]
		if _, err := c.SetCounter(ctx, actor, control.Counter{Account: name, Rule: "monthly"}, spent, ""); err != nil {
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
	rows  []postgres.UsageRow
	spent map[accountPeriod]int64
}

func generateHistory(c *catalog.Catalog, now time.Time) history {
	h := history{spent: map[accountPeriod]int64{}}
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

func (h *history) add(c client, subject catalog.Subject, at time.Time, minutes int64) {
	plan, period := subject.Plan(), subject.BillingPeriod(at)
	account := accountPeriod{subject.Scope().AccountID, period.Start.Unix()}
	requests := map[string]int64{} // by the rule that refused them, or "" if allowed
	shadow := slices.IndexFunc(plan.Rules, model.Rule.InShadow)
	var cost, shadowed int64
	for minute := range minutes {
		sent := c.rateAt(at.Add(time.Duration(minute)*time.Minute)) * 60 * (0.9 + 0.2*rand.Float64())
		maps := int64(sent * c.mapShare)
		allowedMaps := min(maps, plan.Rule("maps").Limit)
		allowedOthers := min(int64(sent)-maps, plan.Rule("minute").Limit-allowedMaps)
		minuteCost := allowedOthers + allowedMaps*plan.Costs[0].Cost
		if h.spent[account]+minuteCost > plan.Rule("monthly").Limit {
			requests["monthly"] += int64(sent)
			continue
		}
		h.spent[account] += minuteCost
		cost += minuteCost
		requests[""] += allowedOthers + allowedMaps
		requests["maps"] += maps - allowedMaps
		requests["minute"] += int64(sent) - maps - allowedOthers
		if shadow >= 0 {
			shadowed += max(allowedOthers+allowedMaps-plan.Rules[shadow].Limit, 0)
		}
	}
	for rule, count := range requests {
		row := postgres.UsageRow{
			Scope: subject.Scope(), Minute: at, Rule: rule, Billing: period, Requests: count, Cost: count, Version: subject.PlanVersion(),
		}
		if rule == "" {
			row.Requests, row.Cost = count-shadowed, cost
		} else if minutes == 1 {
			row.Latest = sampleRefusal(plan.Rule(rule), at)
		}
		if count > 0 {
			h.rows = append(h.rows, row)
		}
		if rule == "" && shadowed > 0 {
			row.Requests, row.Cost, row.WouldRefuse = shadowed, 0, 1<<shadow
			h.rows = append(h.rows, row)
		}
	}
}

func sampleRefusal(rule *model.Rule, minute time.Time) model.RefusalSample {
	sample := model.RefusalSample{
		At: minute.Add(time.Duration(30+rand.IntN(30)) * time.Second), Route: forecastRoute, RetryAfter: 3 * time.Second,
		Limit: rule.Limit, Capacity: rule.Limit, Needed: 1,
	}
	if rule.Name == "maps" {
		sample.Route = mapRoute
	}
	return sample
}
