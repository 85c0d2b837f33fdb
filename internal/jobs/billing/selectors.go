package billing

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// selector picks some of an account's periods.
type selector func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod

// runningAt selects the period that contains now.
func runningAt(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return []model.BillingPeriod{recorded.At(now, model.MonthAt(account.Calendar(), now))}
	}
}

// allUntil selects every period up to the running one, oldest first.
func allUntil(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		final := slices.DeleteFunc(slices.Clone(recorded), func(p model.BillingPeriod) bool { return p.Final == nil })
		return append(final, recorded.NotFinal(account, now)...)
	}
}

// chosenBy selects the periods that a caller has asked for.
func chosenBy(choice model.BillingChoice, now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return choice.Select(account, recorded, now)
	}
}

// dueAt selects the periods that are due to become final.
func dueAt(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return slices.DeleteFunc(recorded.NotFinal(account, now), func(p model.BillingPeriod) bool { return !p.IsDue(now) })
	}
}
