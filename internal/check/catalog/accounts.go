package catalog

import (
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

type account struct {
	model.Account
	id       string
	planID   string
	calendar limiter.Calendar
	cached   atomic.Pointer[cachedPlan]
	periods  atomic.Pointer[model.Periods] // those of the latest check
	move     *move                         // nil unless the account has a next plan
}

func newAccount(stored model.Account) *account {
	return &account{Account: stored, id: model.LimiterName(stored.ID), planID: model.Fold(stored.Plan), calendar: stored.Calendar()}
}

func (a *account) periodsAt(t time.Time) *model.Periods {
	periods := a.periods.Load()
	if periods == nil || !periods.Day.Contains(t) || !periods.Meter.Contains(t) {
		periods = new(a.PeriodsAt(a.calendar, t))
		a.periods.Store(periods)
	}
	return periods
}

// MeterPeriod implements [limiter.Meter].
func (a *account) MeterPeriod(t time.Time) (start, end time.Time) {
	period := a.periodsAt(t).Meter
	return period.Start, period.End
}

// putAccounts removes before it adds, because a name or an external ID may have moved from one account to another.
func (x *index) putAccounts(accounts []model.Account) {
	for i := range accounts {
		x.removeAccount(accounts[i].ID)
	}
	for _, stored := range accounts {
		a := newAccount(stored)
		x.accounts[a.ID], x.accountsByName[model.Fold(a.Name)] = a, a
		if a.ExternalID != "" {
			x.accountsByExternalID[a.ExternalID] = a
		}
		if a.NextPlan != nil {
			a.move = &move{at: a.NextPlan.Time()}
			x.moves.add(a.ID, a.move.at)
		}
	}
}

func (x *index) removeAccount(id int64) {
	if a := x.accounts[id]; a != nil {
		x.moves.remove(id)
		delete(x.accounts, id)
		delete(x.accountsByName, model.Fold(a.Name))
		delete(x.accountsByExternalID, a.ExternalID)
	}
}
