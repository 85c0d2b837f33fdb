package report

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
)

// maxShownKeys is how many of an account's keys have their live counters read, besides those likely to be blocked.
const maxShownKeys = 50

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
	// OutOfCredit is true if the plan is prepaid and the balance is used up.
	OutOfCredit bool
	// CreditFellShort is true if the balance is positive, but was too low for a request since the latest credit.
	CreditFellShort bool
	// NextPlanLacksCredit is like OutOfCredit, for the plan that the account is scheduled to move to.
	NextPlanLacksCredit bool
	// SpendCurrency is the currency of the unit "spend", or "" if that is an ordinary unit.
	SpendCurrency model.Currency

	// Spending is nil without a SpendCurrency, and for a key's holder, who must not learn about the account's money.
	Spending *Spending
	// Keys is the first page of an account's keys.
	Keys List[model.Key]

	showsMoney bool
}

// Activity is like [Report.Summary], and adds the latest 429s and 403s.
func (r *Report) Activity(ctx context.Context, actor model.Actor, subject Subject) (Activity, error) {
	return r.activity(ctx, actor, subject, r.addRefusals)
}

// Summary returns a subject's live counters, money and billing period. It leaves out
// Refusals and Denials.
func (r *Report) Summary(ctx context.Context, actor model.Actor, subject Subject) (Activity, error) {
	return r.activity(ctx, actor, subject)
}

// activity runs its parts concurrently, so no two of them may set the same field.
func (r *Report) activity(ctx context.Context, actor model.Actor, subject Subject, parts ...func(context.Context, *Activity) error) (Activity, error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return Activity{}, err
	}
	a := Activity{Subject: subject, Now: r.Now().In(subject.calendar().Location), Currency: currency}
	a.showsMoney = actor.MayRead(model.Scope{AccountID: subject.Account().ID}) == nil
	group, ctx := errgroup.WithContext(ctx)
	for _, add := range append(parts, r.addMoney, r.addBillingPeriod, r.addMeters, r.addKeyDetails) {
		group.Go(func() error { return add(ctx, &a) })
	}
	err = group.Wait()
	return a, err
}

func (r *Report) addBillingPeriod(ctx context.Context, a *Activity) (err error) {
	a.Billing, err = r.Bills.RunningPeriod(ctx, a.Account())
	if err == nil {
		a.AnchorPendingUntil, err = r.anchorPendingUntil(ctx, a.Account())
	}
	return err
}

func (r *Report) addMeters(ctx context.Context, a *Activity) (err error) {
	if a.Key() == nil {
		a.Keys, err = r.firstKeys(ctx, a.Subject, maxShownKeys)
	}
	if err == nil {
		a.Meters, err = r.meters(ctx, a.Subject, a.Keys, a.Currency)
	}
	return err
}

func (r *Report) addKeyDetails(ctx context.Context, a *Activity) error {
	if a.Key() == nil {
		return nil
	}
	key, err := r.keyWithUsage(ctx, *a.Key())
	a.LastUsedAt, a.OriginsWithoutCORS = key.LastUsedAt, r.Catalog.Access().WithoutCORS(key.Origins)
	return err
}

func (r *Report) addRefusals(ctx context.Context, a *Activity) (err error) {
	a.Refusals, err = r.LatestRefusals(ctx, a.Subject)
	if err == nil {
		a.Denials, err = r.LatestDenials(ctx, a.Subject)
	}
	return err
}
