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

// Activity is the present state of a key or account.
type Activity struct {
	Subject
	Now                time.Time
	Currency           model.Currency
	Meters             Meters
	Billing            model.Period
	AnchorPendingUntil time.Time // see [Report.AnchorPendingUntil]
	Refusals           []Refusal
	Denials            []model.Denial
	// LastUsedAt is set only for a key: see [Key].
	LastUsedAt time.Time
	// OriginsWithoutCORS are the key's origins that the setting "cors_origins" leaves out, if that is in use.
	OriginsWithoutCORS []string
	// OutOfCredit says that the plan is prepaid, and nothing is left of the balance.
	OutOfCredit bool
	// NextPlanLacksCredit says the same of the plan that the account is scheduled to move to.
	NextPlanLacksCredit bool
	// SpendCurrency is the currency of the unit "spend", or "" if that is an ordinary unit.
	SpendCurrency model.Currency

	// The rest is set only for an account, because a key's holder must not learn about other keys or the account's money.
	Spending       *Spending // nil without a SpendCurrency
	HasLabelledKey bool
	Keys           List[KeySummary] // the first page, with the usage of the last 24 hours
	Events         []model.Event    // the latest events
}

// Activity returns a subject's live counters, and what has happened to it lately.
func (r *Report) Activity(ctx context.Context, subject Subject) (Activity, error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return Activity{}, err
	}
	a := Activity{Subject: subject, Now: r.Now(), Currency: currency}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.addMoney(ctx, &a) })
	group.Go(func() (err error) {
		a.Billing, err = r.Bills.RunningPeriod(ctx, subject.Account())
		if err == nil {
			a.Refusals, err = r.LatestRefusals(ctx, subject)
		}
		return err
	})
	group.Go(func() (err error) {
		a.AnchorPendingUntil, err = r.anchorPendingUntil(ctx, subject.Account())
		if err == nil {
			a.Denials, err = r.LatestDenials(ctx, subject)
		}
		return err
	})
	group.Go(func() (err error) {
		if subject.Key() == nil {
			if a.Keys, err = r.KeysOf(ctx, subject, defaultPeriod, model.ListParams{Limit: maxShownKeys}); err != nil {
				return err
			}
		}
		a.Meters, err = r.meters(ctx, subject, a.Keys, currency)
		return err
	})
	group.Go(func() (err error) {
		if subject.Key() != nil {
			key, err := r.keyWithUsage(ctx, *subject.Key())
			a.LastUsedAt, a.OriginsWithoutCORS = key.LastUsedAt, r.Catalog.Access().WithoutCORS(key.Origins)
			return err
		}
		a.Events, err = r.DB.Events(ctx, subject.Account().ID, model.ListParams{Limit: maxShownEvents})
		if err == nil {
			a.HasLabelledKey, err = r.DB.HasLabelledKey(ctx, subject.Account().ID)
		}
		return err
	})
	err = group.Wait()
	return a, err
}
