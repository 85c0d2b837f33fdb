package demo

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
)

// These are the customers of the language models.
const (
	prepaidAccount = "sample-studio"
	overageAccount = "sample-insurer"
	trialAccount   = "sample-startup"
)

const trialDays, trialDaysUsed = 14, 5

var actor = model.Actor{Name: "--demo", Role: model.RoleAdmin}

// daysIntoPeriod places each account in its billing month, so that on any date one is near its
// quota, another is on track to exceed it, and a third is in overage.
var daysIntoPeriod = map[string]int{
	"sample-airline": 12, "sample-farms": 26, "sample-travel": 19, "sample-newsroom": 8,
	prepaidAccount: 17, overageAccount: 21, trialAccount: trialDaysUsed,
}

// Seed fills an empty database with the sample config, a generated month of usage,
// and matching counters, credits and events. It leaves an earlier demo as it is.
func Seed(ctx context.Context, c *control.Control) error {
	now := c.Now().UTC().Truncate(time.Minute)
	// The plans are backdated, because a shadow rule's figures start when the rule was created.
	atStart := backdate(c, historyStart(now))
	outcome, err := atStart.ApplyDemo(ctx, config)
	if err != nil || len(outcome.Changes) == 0 {
		return err
	}
	if err := setDates(ctx, atStart, now); err != nil {
		return err
	}
	settings, err := atStart.UpdateSettings(ctx, actor, model.SettingsChange{ProductName: model.Present("Sample Weather API")}, "")
	if err != nil {
		return err
	}
	past := generateHistory(c.Catalog, now)
	events := past.events(settings.AlertSettings, now)
	if err := record(ctx, c, past.rows, past.modelRows); err != nil {
		return err
	}
	if err := seedBalance(ctx, c, &past); err != nil {
		return err
	}
	if err := setQuotas(ctx, c, &past, now); err != nil {
		return err
	}
	if err := c.DB.RaiseEvents(ctx, events); err != nil {
		return err
	}
	_, err = c.CreateRequest(ctx, actor, "sample-farms", model.UpgradeRequest{Rule: "monthly", Amount: 500_000, Message: "We added sensors this month."}, "")
	return err
}

// backdate returns a copy of c whose writes are dated at the given time.
func backdate(c *control.Control, at time.Time) *control.Control {
	backdated := *c
	backdated.Now = func() time.Time { return at }
	return &backdated
}

// setDates sets the billing anchors and the end of the trial, which depend on today's date.
func setDates(ctx context.Context, c *control.Control, now time.Time) error {
	inDays := func(days int) model.DateTime { return model.DateTime(now.AddDate(0, 0, days).Format(time.DateOnly)) }
	for name, days := range daysIntoPeriod {
		change := model.AccountChange{BillingAnchor: model.Present(inDays(-days))}
		if name == trialAccount {
			change.NextPlan = model.Present(&model.NextPlan{Plan: "assistant-team", At: inDays(trialDays - days)})
		}
		if _, _, err := c.UpdateAccount(ctx, actor, name, change, ""); err != nil {
			return err
		}
	}
	return nil
}

func record(ctx context.Context, c *control.Control, lists ...[]usage.Decision) error {
	recorder := usage.NewRecorder(c.DB, c.Now, c.Log)
	for _, rows := range lists {
		for i := range rows {
			recorder.Record(&rows[i])
		}
	}
	return recorder.Sync(ctx)
}

// setQuotas sets each account's rule "monthly" to what its history has used.
func setQuotas(ctx context.Context, c *control.Control, past *history, now time.Time) error {
	for name := range daysIntoPeriod {
		subject, _ := c.Catalog.ByAccount(name)
		for label, used := range past.monthlyUse(subject, now) {
			counter := control.Counter{Account: name, Rule: "monthly", Label: label}
			if _, err := c.SetCounter(ctx, actor, counter, model.AmountTextOf(used), ""); err != nil {
				return err
			}
		}
	}
	return nil
}
