package demo

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/billing"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
)

// These are the sample customers that each show a particular situation.
const (
	farmAccount    = "sample-farms"
	prepaidAccount = "sample-studio"
	overageAccount = "sample-insurer"
	trialAccount   = "sample-startup"
)

const trialDays, trialDaysUsed = 14, 5

// monthlyRule is the quota of every sample account.
const monthlyRule = "monthly"

var actor = model.Actor{Name: "--demo", Role: model.RoleAdmin}

// daysIntoPeriod places each account in its billing period, so that on any date the farm runs out
// of its quota early, and the insurer is in overage.
var daysIntoPeriod = map[string]int{
	"sample-airline": 12, farmAccount: 22, "sample-travel": 19, "sample-newsroom": 8,
	prepaidAccount: 17, overageAccount: 21, trialAccount: trialDaysUsed,
}

// Seed fills an empty database with the sample config, two generated months of usage,
// and matching counters, credits, bills and events. It leaves an earlier demo as it is.
func Seed(ctx context.Context, c *control.Control, bills *billing.Service) error {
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
	for _, step := range []func(context.Context, *control.Control, *history) error{record, seedBalance, setQuotas} {
		if err := step(ctx, c, past); err != nil {
			return err
		}
	}
	if err := closeBills(ctx, bills, past); err != nil {
		return err
	}
	if err := c.DB.RaiseEvents(ctx, past.events(settings.AlertSettings)); err != nil {
		return err
	}
	request := model.UpgradeRequest{Rule: monthlyRule, Amount: 1_500_000, Message: "We added sensors this month."}
	_, err = backdate(c, now.Add(-40*time.Minute)).CreateRequest(ctx, actor, farmAccount, request, "")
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

// record stores the history. The last day is a batch of its own, since a batch keeps only a sample of its 429s.
func record(ctx context.Context, c *control.Control, past *history) error {
	recorder := usage.NewRecorder(c.DB, c.Now, c.Log)
	lastDay := slices.IndexFunc(past.rows, func(row usage.Decision) bool { return past.now.Sub(row.At) < day })
	for _, batch := range [][]usage.Decision{past.rows[:lastDay], past.rows[lastDay:]} {
		for _, row := range batch {
			if past.now.Sub(row.At) > model.CallerRetention {
				row.Caller = model.Caller{}
			}
			recorder.Record(&row)
		}
		if err := recorder.Sync(ctx); err != nil {
			return err
		}
	}
	return c.DB.AveragePeaks(ctx, past.hourly())
}

// setQuotas sets each account's monthly quota to what its history has used.
func setQuotas(ctx context.Context, c *control.Control, past *history) error {
	for name := range daysIntoPeriod {
		subject, _ := c.Catalog.ByAccount(name)
		for label, used := range past.monthlyUse(subject.Scope().AccountID, subject.Periods(past.now).Month) {
			counter := control.Counter{Account: name, Rule: monthlyRule, Label: label}
			if _, err := c.SetCounter(ctx, actor, counter, model.AmountTextOf(used), ""); err != nil {
				return err
			}
		}
	}
	return nil
}
