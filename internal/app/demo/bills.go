package demo

import (
	"context"

	"github.com/quotaline/quotaline/internal/jobs/billing"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// closeBills makes the ended periods final. A billing line normally takes its quotas from the account's meter in Redis.
// A meter cannot be charged in the past, so these lines take their quotas from the generated history instead.
func closeBills(ctx context.Context, bills *billing.Service, past *history) error {
	if _, err := bills.Export(ctx, model.PreviousPeriod, ""); err != nil { // An export closes all that is due.
		return err
	}
	var ids []int64
	for name := range daysIntoPeriod {
		subject, _ := past.catalog.ByAccount(name)
		ids = append(ids, subject.Scope().AccountID)
	}
	return bills.DB.WithUsageLock(ctx, true, func(tx postgres.UsageTx) error {
		recorded, err := tx.BillingPeriods(ctx, ids, model.Period{End: past.now})
		if err != nil {
			return err
		}
		var closed []postgres.AccountPeriod
		for id, periods := range recorded {
			for _, period := range periods {
				if period.Final != nil {
					completeLine(period.Final, past.monthlyUse(id, period.Period))
					closed = append(closed, postgres.AccountPeriod{AccountID: id, BillingPeriod: period})
				}
			}
		}
		return tx.SaveBillingPeriods(ctx, closed)
	})
}

func completeLine(line *model.BillingLine, usedByLabel map[string]int64) {
	line.Exact, line.InexactReason = true, ""
	quota := &line.Quotas[0]
	for _, used := range usedByLabel {
		quota.Used += used
	}
	if quota.Included != nil {
		quota.Overage = new(max(quota.Used-*quota.Included, 0))
	}
}
