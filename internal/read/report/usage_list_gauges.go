package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// A row's gauges are its quota and its balance.

// BalanceShare returns how much of the latest credit is used, from 0 to 1. The row must have a balance.
func (row *UsageRow) BalanceShare() float64 {
	if row.Balance.IsUsedUp() {
		return 1
	}
	return 1 - float64(row.Balance.Balance)/float64(max(row.Balance.LatestCredit, row.Balance.Balance))
}

// fullness returns the share of the fuller gauge.
func (row *UsageRow) fullness() (share float64) {
	if row.Quota != nil {
		share = row.Quota.UsedShare()
	}
	if row.Balance != nil {
		share = max(share, row.BalanceShare())
	}
	return share
}

func isLowBalance(b *model.Balance) bool {
	return b != nil && (b.IsUsedUp() || b.IsLow())
}

// addSavedGauges fills in the gauges as Postgres has them, which is a few seconds behind.
func (r *Report) addSavedGauges(ctx context.Context, rows []UsageRow) error {
	if err := r.addSavedQuotas(ctx, rows); err != nil {
		return err
	}
	accounts := prepaidAccounts(rows)
	ids := make([]int64, len(accounts))
	for i, account := range accounts {
		ids[i] = account.ID
	}
	stored, err := r.DB.Balances(ctx, ids)
	byAccount := make(map[int64]model.StoredBalance, len(stored))
	for _, balance := range stored {
		byAccount[balance.AccountID] = balance
	}
	balances := make([]model.Balance, len(accounts))
	for i, account := range accounts {
		balance := byAccount[account.ID]
		balances[i] = balance.WithLive(nil, account, "")
	}
	setBalances(rows, accounts, balances)
	return err
}

// addLiveGauges fills in the gauges from Redis. If Redis is unavailable, it reports that and uses the copies in
// Postgres.
func (r *Report) addLiveGauges(ctx context.Context, rows []UsageRow) (isDegraded bool, _ error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return false, err
	}
	if err := r.addSavedQuotas(ctx, rows); err != nil {
		return false, err
	}
	err = r.refreshQuotas(ctx, rows)
	isDegraded = errors.Is(err, model.ErrUnavailable)
	if err != nil && !isDegraded {
		return false, err
	}
	for i := range rows {
		if quota := rows[i].Quota; quota != nil {
			quota.Measure = rows[i].Plan().Measure(quota.Rule.Name, currency)
		}
	}
	accounts := prepaidAccounts(rows)
	if len(accounts) == 0 {
		return isDegraded, nil
	}
	balances, err := r.Checkpoints.Balances(ctx, accounts)
	if err != nil {
		return false, err
	}
	setBalances(rows, accounts, balances)
	return isDegraded || slices.ContainsFunc(balances, func(b model.Balance) bool { return b.Degraded }), nil
}

func prepaidAccounts(rows []UsageRow) (accounts []*model.Account) {
	seen := map[int64]bool{}
	for i := range rows {
		if account := rows[i].Account(); rows[i].Plan().Prepaid && !seen[account.ID] {
			seen[account.ID] = true
			accounts = append(accounts, account)
		}
	}
	return accounts
}

func setBalances(rows []UsageRow, accounts []*model.Account, balances []model.Balance) {
	byAccount := make(map[int64]*model.Balance, len(accounts))
	for i, account := range accounts {
		byAccount[account.ID] = &balances[i]
	}
	for i := range rows {
		row := &rows[i]
		balance := byAccount[row.Account().ID]
		if !row.IsInactive && (row.scope().KeyID == 0 || row.Quota == nil || isLowBalance(balance)) {
			row.Balance = balance
		}
	}
}

func (r *Report) addSavedQuotas(ctx context.Context, rows []UsageRow) error {
	scopes, now := scopesOf(rows), r.Now()
	counters, err := r.DB.QuotaCounters(ctx, scopes, now)
	if err != nil {
		return err
	}
	if quotas := labelledQuotas(rows, now); len(quotas) > 0 {
		unsaved, err := r.DB.UnsavedQuotaCounters(ctx, quotas, now)
		if err != nil {
			return err
		}
		counters = append(counters, unsaved...)
	}
	ofKeys := len(scopes) > 0 && scopes[0].KeyID != 0
	byScope := map[model.Scope][]postgres.QuotaCounter{}
	for _, counter := range counters {
		scope := model.Scope{AccountID: counter.AccountID}
		if ofKeys {
			scope.KeyID = counter.KeyID
		}
		byScope[scope] = append(byScope[scope], counter)
	}
	for i, scope := range scopes {
		own := byScope[scope]
		if ofKeys {
			own = slices.Concat(own, byScope[model.Scope{AccountID: scope.AccountID}])
		}
		if !rows[i].IsInactive {
			rows[i].Quota = r.fullestQuota(rows[i].Subject, own, now)
		}
	}
	return nil
}

// labelledQuotas returns the quotas per account with a By label, once for each of the rows' accounts.
func labelledQuotas(rows []UsageRow, now time.Time) (quotas []postgres.LabelledQuota) {
	seen := map[int64]bool{}
	for i := range rows {
		accountID, rules := rows[i].Account().ID, rows[i].Plan().Rules
		for j := range rules {
			if rules[j].By != "" && isQuotaPer(&rules[j], limiter.PerAccount) && !seen[accountID] {
				quotas = append(quotas, postgres.LabelledQuota{AccountID: accountID, Rule: &rules[j], DayStart: rows[i].found.Periods(now).Day.Start})
			}
		}
		seen[accountID] = true
	}
	return quotas
}

// refreshQuotas replaces the saved quotas with live ones. Of all the keys and values that a row may
// have counters for, it reads those that were the fullest when they were saved.
func (r *Report) refreshQuotas(ctx context.Context, rows []UsageRow) error {
	var (
		readings []reading
		rowOf    []int
	)
	for i := range rows {
		saved := rows[i].Quota
		if saved == nil {
			continue
		}
		owners := []Subject{rows[i].Subject}
		if key, exists := r.Catalog.ByKeyID(saved.keyID); exists && rows[i].scope().KeyID == 0 {
			owners = append(owners, Subject{key})
		}
		for _, owner := range owners {
			each := reading{owner: owner}
			each.addValue(saved.Label)
			readings = append(readings, each)
			rowOf = append(rowOf, i)
		}
	}
	if err := r.readStandings(ctx, readings); err != nil {
		return err
	}
	counters, now := map[int][]postgres.QuotaCounter{}, r.Now()
	for i := range readings {
		counters[rowOf[i]] = append(counters[rowOf[i]], readings[i].quotaCounters(now)...)
	}
	for i, live := range counters {
		rows[i].Quota = r.fullestQuota(rows[i].Subject, live, now)
	}
	return nil
}
