package report

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

// LimitHistory compares a subject's history with its limits.
type LimitHistory struct {
	// Quota covers a quota's running period, whatever the range. It is nil if no quota can be reconstructed from the
	// history.
	Quota  *QuotaHistory
	Peaks  []Peaks
	Causes Causes
}

// LimitHistory reads the history of an activity's limits, and suggests upgrades among the listed plans.
// It waits only briefly for slow queries, whose results a later call finds.
func (r *Report) LimitHistory(ctx context.Context, a *Activity, within Range, listed []model.PlanVersion) (h LimitHistory, _ error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		h.Quota, err = r.quotaHistory(ctx, a)
		return err
	})
	group.Go(func() (err error) {
		h.Peaks, err = r.peaks(ctx, a, within)
		return err
	})
	group.Go(func() (err error) {
		h.Causes, err = r.causes(ctx, a, within, listed)
		return err
	})
	err := group.Wait()
	return h, err
}
