package report

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

// ShownKeys bounds the keys on an account's page.
const ShownKeys = 50

// Activity is what the page of a key or account shows.
type Activity struct {
	Subject
	Now     time.Time
	History History
	Meters  Meters
	Billing model.Period
	// AnchorPendingUntil is as [Report.AnchorPendingUntil] returns it.
	AnchorPendingUntil time.Time
	Refusals           []Refusal
	// Keys are an account's first, with their tallies over the history's period.
	Keys List[KeySummary]
	// Events are an account's latest.
	Events []model.Event
}

// Activity returns a subject's live counters, and its history up to now.
func (r *Report) Activity(ctx context.Context, subject Subject, length time.Duration) (Activity, error) {
	a := Activity{Subject: subject, Now: r.Now()}
	reading, ctx := errgroup.WithContext(ctx)
	reading.Go(func() (err error) {
		a.History, err = r.History(ctx, subject, r.PeriodOfLast(length))
		return err
	})
	reading.Go(func() (err error) {
		if a.Billing, err = r.billingPeriod(ctx, subject); err == nil {
			a.Refusals, err = r.LatestRefusals(ctx, subject)
		}
		return err
	})
	reading.Go(func() (err error) {
		a.AnchorPendingUntil, err = r.anchorPendingUntil(ctx, subject.Account())
		return err
	})
	reading.Go(func() (err error) {
		if subject.Key() == nil {
			if a.Keys, err = r.KeysOf(ctx, subject, length, model.Page{Limit: ShownKeys}); err != nil {
				return err
			}
		}
		a.Meters, err = r.meters(ctx, subject, a.Keys)
		return err
	})
	reading.Go(func() (err error) {
		a.Events, err = r.latestEvents(ctx, subject)
		return err
	})
	err := reading.Wait()
	return a, err
}

// billingPeriod prefers the period on record, which a new anchor does not move.
func (r *Report) billingPeriod(ctx context.Context, subject Subject) (model.Period, error) {
	totals, err := r.DB.BillingTotals(ctx, subject.Account().ID, model.Page{Limit: 1})
	if len(totals) > 0 && totals[0].Contains(r.Now()) {
		return totals[0].Period, err
	}
	return subject.found.BillingPeriod(r.Now()), err
}
