package report

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

const maxShownCredits = 3

// Spending is an account's money, in millionths of the currency.
type Spending struct {
	// InPeriod is the spend of the running billing period, as the bill has it.
	InPeriod int64
	// Balance is nil unless the plan is prepaid or the account has credits.
	Balance *model.Balance
	// Credits are the latest entries of the balance.
	Credits []model.Credit
	// Pace is zero unless checks draw from the balance, and enough is known about them.
	Pace Pace
}

// Pace is a rate of spending: the amount that an account has spent over a recent duration.
type Pace struct {
	Spend int64
	Over  time.Duration
}

// Days returns how many days an amount lasts at this pace, which must not be zero.
func (p Pace) Days(amount int64) float64 {
	return float64(amount) / float64(p.Spend) * float64(p.Over) / float64(day)
}

// addMoney fills in what an activity says about money.
func (r *Report) addMoney(ctx context.Context, a *Activity) error {
	usesMoney, err := r.usesMoney(ctx, a.Subject, a.Now.Add(-longestMonth-day))
	if err != nil {
		return err
	}
	balance, err := r.balanceOf(ctx, a.Subject)
	if err != nil {
		return err
	}
	lacksCredit := balance == nil || balance.IsUsedUp()
	a.OutOfCredit = a.Plan().Prepaid && lacksCredit
	if next := a.Account().NextPlan; next != nil && lacksCredit {
		plan, found := r.Catalog.ByPlan(next.Plan)
		a.NextPlanLacksCredit = found && plan.Plan().Prepaid
	}
	if usesMoney {
		a.SpendCurrency = a.Currency
	}
	if a.Plan().Prepaid && !lacksCredit {
		refused, err := r.DB.RefusedByBalance(ctx, []int64{a.Account().ID})
		if err != nil {
			return err
		}
		a.CreditFellShort = len(refused) > 0
	}
	if account, exists := r.Catalog.ByScope(model.Scope{AccountID: a.Account().ID}); exists && usesMoney && a.showsMoney {
		a.Spending, err = r.spending(ctx, Subject{account}, balance)
	}
	return err
}

// usesMoney reports whether the subject's account has credits, or has been on a plan with prices since a time.
func (r *Report) usesMoney(ctx context.Context, subject Subject, since time.Time) (bool, error) {
	account := subject.Account()
	if subject.Plan().IsPriced() || account.HasCredits {
		return true, nil
	}
	moves, err := r.DB.PlanMoves(ctx, []int64{account.ID}, since)
	return slices.ContainsFunc(moves[account.ID], func(move model.PlanMove) bool {
		former, found := r.Catalog.ByPlan(move.From)
		return found && former.Plan().IsPriced()
	}), err
}

// balanceOf returns nil unless the subject's plan is prepaid or its account has credits.
func (r *Report) balanceOf(ctx context.Context, subject Subject) (*model.Balance, error) {
	if !subject.Plan().Prepaid && !subject.Account().HasCredits {
		return nil, nil
	}
	balance, err := r.liveBalance(ctx, subject.Account())
	return &balance, err
}

func (r *Report) spending(ctx context.Context, account Subject, balance *model.Balance) (*Spending, error) {
	line, err := r.Bills.RunningLine(ctx, account.Account())
	s := &Spending{InPeriod: line.Units[limiter.UnitSpend], Balance: balance}
	if err != nil || balance == nil {
		return s, err
	}
	id := account.Account().ID
	s.Credits, err = r.DB.Credits(ctx, id, model.ListParams{Limit: maxShownCredits})
	if err == nil && account.Plan().Prepaid && !balance.IsUsedUp() {
		s.Pace, err = r.paces.get(ctx, r.SlowQuery, id, func(ctx context.Context) (Pace, error) { return r.pace(ctx, account) })
	}
	return s, err
}

// pace averages the last week's spend, starting at the first check in that week. If that check is less than a day old,
// it uses the last day instead, whose history is finer.
func (r *Report) pace(ctx context.Context, account Subject) (Pace, error) {
	const minChecks = 10
	for _, window := range []struct{ longest, shortest time.Duration }{{7 * day, day}, {day, time.Hour}} {
		history, err := r.History(ctx, account, r.PeriodOfLast(window.longest), Breakdown{charted: model.MetricRequests})
		spend := history.Units[limiter.UnitSpend]
		if err != nil || history.Allowed < minChecks || spend == 0 {
			return Pace{}, err
		}
		first := slices.IndexFunc(history.Series, func(point model.Point) bool { return point.Allowed > 0 })
		if over := r.Now().Sub(history.StepOf(first).Start); over >= window.shortest {
			return Pace{Spend: spend, Over: over}, nil
		}
	}
	return Pace{}, nil
}
