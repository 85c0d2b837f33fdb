package report

import (
	"cmp"
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// Billing is every account's usage in the chosen billing periods.
type Billing struct {
	Period model.BillingChoice `json:"period"`
	Lines  []model.BillingLine `json:"items" doc:"By account, then oldest first"`
}

// Billing returns the billing export for a period, as [model.ParseBillingChoice] reads it.
func (r *Report) Billing(ctx context.Context, actor model.Actor, period string) (Billing, error) {
	choice, err := model.ParseBillingChoice(period)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return Billing{}, err
	}
	if err := r.Recorder.Flush(ctx); err != nil {
		return Billing{}, err
	}
	now, billing := r.Now(), Billing{Period: choice, Lines: []model.BillingLine{}}
	err = r.DB.Snapshot(ctx, func(q postgres.Queries) error {
		accounts, err := q.AllAccounts(ctx)
		if err != nil {
			return err
		}
		recorded, err := q.BilledPeriods(ctx, choice.Reach(now))
		for _, account := range accounts {
			for _, billed := range choice.Pick(&account, recorded[account.ID], now) {
				billing.Lines = append(billing.Lines, model.BillingLine{
					Account: account.Name, DisplayName: account.DisplayName, Plan: account.Plan,
					TimeZone: cmp.Or(billed.TimeZone, account.TimeZone), BillingTotal: billed.BillingTotal,
				})
			}
		}
		return err
	})
	return billing, err
}
