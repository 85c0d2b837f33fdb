package report

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// AnchorPendingUntil returns when an account's billing anchor and time zone apply
// in full, or the zero time if they do already. Until then its bill, or a quota,
// keeps a month that began under the former ones.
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
