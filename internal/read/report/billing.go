package report

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Billing is every account's usage in the chosen billing periods.
type Billing struct {
	Period model.BillingChoice `json:"period"`
	By     model.Dimension     `json:"by,omitempty" doc:"What the lines' groups are by" example:"label:model"`
	Lines  []model.BillingLine `json:"items" doc:"By account, then oldest first"`
}

// Billing returns the billing export for a period in the format of [model.ParseBillingChoice].
// It includes every check that this instance has decided. If by is "label:NAME", each line has groups.
func (r *Report) Billing(ctx context.Context, actor model.Actor, period, by string) (Billing, error) {
	choice, err := model.ParseBillingChoice(period)
	dimension, byErr := parseBillingDimension(by)
	if err := cmp.Or(actor.MayView(), err, byErr); err != nil {
		return Billing{}, err
	}
	r.exportMu.Lock()
	defer r.exportMu.Unlock()
	lines, err := r.Bills.Export(ctx, choice, dimension.Label())
	return Billing{Period: choice, By: dimension, Lines: lines}, err
}

func parseBillingDimension(text string) (model.Dimension, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	if by, isLabel := parseLabelDimension(text); isLabel {
		return by, nil
	}
	return "", model.Invalid("by", "must be label: and a label's name, as in label:model")
}

// BilledLabels returns the first names of the labels that the billing export can be grouped by, sorted.
func (r *Report) BilledLabels(ctx context.Context, actor model.Actor) ([]string, error) {
	const maxOffered = 200
	if err := actor.MayView(); err != nil {
		return nil, err
	}
	return r.DB.BilledLabels(ctx, maxOffered)
}

// BillingTotals lists an account's billing periods that have usage, newest first.
func (r *Report) BillingTotals(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[model.BillingTotal], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.BillingTotal, error) {
		totals, err := r.Bills.Totals(ctx, &account)
		return append([]model.BillingTotal{}, pageOf(totals, params)...), err // An empty page is [] in JSON, not null.
	})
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
	return r.DB.FormerPeriodEnd(ctx, account.ID, now, model.MonthAt(account.Calendar(), now).End)
}
