package report

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

// An account's page shows at most this many keys and events.
const (
	maxShownKeys   = 50
	maxShownEvents = 3
)

// Activity is what the page of a key or account shows.
type Activity struct {
	Subject
	Now                time.Time
	History            History
	Endpoints          EndpointUsage
	Meters             Meters
	Billing            model.Period
	AnchorPendingUntil time.Time // see [Report.AnchorPendingUntil]
	Refusals           []Refusal
	// Keys and Events are set only for an account, because a key's holder must not learn about other keys.
	Keys   List[KeySummary] // the first page, with usage over the history's period
	Events []model.Event    // the latest events
}

// Activity returns a subject's live counters, and its history up to now.
func (r *Report) Activity(ctx context.Context, subject Subject, length time.Duration) (Activity, error) {
	a := Activity{Subject: subject, Now: r.Now()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		a.History, a.Endpoints, err = r.historyWithEndpoints(ctx, subject, r.PeriodOfLast(length))
		return err
	})
	group.Go(func() (err error) {
		a.Billing, err = r.Bills.RunningPeriod(ctx, subject.Account())
		if err == nil {
			a.Refusals, err = r.LatestRefusals(ctx, subject)
		}
		return err
	})
	group.Go(func() (err error) {
		a.AnchorPendingUntil, err = r.anchorPendingUntil(ctx, subject.Account())
		return err
	})
	group.Go(func() (err error) {
		if subject.Key() == nil {
			if a.Keys, err = r.KeysOf(ctx, subject, length, model.ListParams{Limit: maxShownKeys}); err != nil {
				return err
			}
		}
		a.Meters, err = r.meters(ctx, subject, a.Keys)
		return err
	})
	group.Go(func() (err error) {
		if subject.Key() == nil {
			a.Events, err = r.DB.Events(ctx, subject.Account().ID, model.ListParams{Limit: maxShownEvents})
		}
		return err
	})
	err := group.Wait()
	return a, err
}
