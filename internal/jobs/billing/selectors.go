package billing

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// selector picks some of an account's periods.
type selector func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod

func runningAt(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return []model.BillingPeriod{recorded.At(now, model.MonthAt(account.Calendar(), now))}
	}
}

func allUntil(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		final := slices.DeleteFunc(slices.Clone(recorded), func(p model.BillingPeriod) bool { return p.Final == nil })
		return append(final, recorded.NotFinal(account, now)...)
	}
}
