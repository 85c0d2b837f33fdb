package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Billing is every account's usage in the chosen billing periods.
type Billing struct {
	Period model.BillingChoice `json:"period"`
	Lines  []model.BillingLine `json:"items" doc:"By account, then oldest first"`
}

// Billing returns the billing export for a period, as [model.ParseBillingChoice]
// reads it. It includes all that this instance has decided.
func (r *Report) Billing(ctx context.Context, actor model.Actor, period string) (Billing, error) {
	choice, err := model.ParseBillingChoice(period)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return Billing{}, err
	}
	if err := cmp.Or(r.Recorder.Flush(ctx), r.Checkpoints.Save(ctx)); err != nil {
		return Billing{}, err
	}
	billing := Billing{Period: choice}
	err = r.readEverything(ctx, func(q postgres.Queries) (err error) {
		billing.Lines, err = billingLines(ctx, q, choice, r.Now())
		return err
	})
	return billing, err
}

func billingLines(ctx context.Context, q postgres.Queries, choice model.BillingChoice, now time.Time) ([]model.BillingLine, error) {
	accounts, err := q.AllAccounts(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := q.Plans(ctx, model.Page{})
	if err != nil {
		return nil, err
	}
	recorded, err := q.BilledPeriods(ctx, choice.SearchRange(now))
	if err != nil {
		return nil, err
	}
	counted, err := q.CountedQuotas(ctx, choice.SearchRange(now))
	if err != nil {
		return nil, err
	}
	plans := map[string]*model.Plan{}
	for _, version := range versions {
		plans[version.Name] = &version.Plan
	}
	lines := make([]model.BillingLine, 0, len(accounts))
	for _, account := range accounts {
		for _, billed := range choice.Select(&account, recorded[account.ID], now) {
			lines = append(lines, model.BillingLine{
				Account: account.Name, DisplayName: account.DisplayName, Plan: account.Plan,
				TimeZone: cmp.Or(billed.TimeZone, account.TimeZone), BillingTotal: billed.BillingTotal,
				Quotas: model.QuotaTotals(&account, plans[account.Plan], billed.Period, counted[account.ID], now),
			})
		}
	}
	return lines, nil
}
