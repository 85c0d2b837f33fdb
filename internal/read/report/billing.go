package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// Billing is every account's usage in the chosen billing periods.
type Billing struct {
	Period model.BillingChoice `json:"period"`
	Lines  []model.BillingLine `json:"items" doc:"By account, then oldest first"`
}

// Billing returns the billing export for a period in the format of [model.ParseBillingChoice].
// It includes every check that this instance has decided.
func (r *Report) Billing(ctx context.Context, actor model.Actor, period string) (Billing, error) {
	choice, err := model.ParseBillingChoice(period)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return Billing{}, err
	}
	if err := cmp.Or(r.Recorder.Flush(ctx), r.Checkpoints.Save(ctx)); err != nil {
		return Billing{}, err
	}
	billing := Billing{Period: choice}
	err = r.withExportSnapshot(ctx, func(q postgres.Queries) (err error) {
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
	versions, err := q.Plans(ctx, model.ListParams{})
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

// BillingTotals lists an account's billing periods that have usage, newest first.
func (r *Report) BillingTotals(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[model.BillingTotal], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.BillingTotal, error) {
		return r.DB.BillingTotals(ctx, account.ID, params)
	})
}

// billingPeriod prefers the recorded period, because a new billing anchor does not move it.
func (r *Report) billingPeriod(ctx context.Context, subject Subject) (model.Period, error) {
	totals, err := r.DB.BillingTotals(ctx, subject.Account().ID, model.ListParams{Limit: 1})
	if len(totals) > 0 && totals[0].Contains(r.Now()) {
		return totals[0].Period, err
	}
	return subject.found.BillingPeriod(r.Now()), err
}

// AnchorPendingUntil returns when an account's billing anchor and time zone take full effect, or
// the zero time if they already have. Until then, its bill or one of its quotas is still in a month
// that began under the previous settings.
func (r *Report) AnchorPendingUntil(ctx context.Context, actor model.Actor, account *model.Account) (time.Time, error) {
	if err := actor.MayRead(model.Scope{AccountID: account.ID}); err != nil {
		return time.Time{}, err
	}
	return r.anchorPendingUntil(ctx, account)
}

func (r *Report) anchorPendingUntil(ctx context.Context, account *model.Account) (time.Time, error) {
	now := r.Now()
	_, end := account.Calendar().Bounds(limiter.Month, now)
	return r.DB.FormerPeriodEnd(ctx, account.ID, now, end)
}
