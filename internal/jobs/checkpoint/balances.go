package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/limiter"
)

// restoreDelay gives the other instances time to save their last checkpoints of a lost balance. No check can spend from
// the balance meanwhile, so the restored balance is normally exact.
const restoreDelay = 2 * periodic.Tick

// RestoreBalances schedules a restore of the accounts' balances. It does not wait.
func (m *Manager) RestoreBalances(accountIDs ...int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lostBalances == nil {
		m.lostBalances = map[int64]bool{}
	}
	for _, id := range accountIDs {
		m.lostBalances[id] = true
	}
}

// RepairBalances restores the lost balances, and sends to Redis the credits that could not be sent when they were
// added. If a restore fails, the account's next check schedules another.
func (m *Manager) RepairBalances(ctx context.Context) error {
	unsent, err := m.DB.AccountsWithUnsentCredits(ctx)
	if err != nil {
		return err
	}
	m.RestoreBalances(unsent...)
	m.mu.Lock()
	accountIDs := slices.Collect(maps.Keys(m.lostBalances))
	m.lostBalances = nil
	m.mu.Unlock()
	return m.SendBalances(ctx, accountIDs...)
}

// SendBalances gives Redis all the credits of the accounts, and restores those balances that it has lost.
// It is safe to repeat, and for several instances to call at once.
func (m *Manager) SendBalances(ctx context.Context, accountIDs ...int64) error {
	if len(accountIDs) == 0 {
		return nil
	}
	ready, lost, readErr := m.findLostBalances(ctx, accountIDs)
	sendErr := m.send(ctx, ready)
	if len(lost) == 0 {
		return cmp.Or(readErr, sendErr)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(restoreDelay):
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	stored, err := m.DB.Balances(ctx, lost)
	return cmp.Or(err, m.send(ctx, stored), readErr, sendErr)
}

// findLostBalances returns the balances that can be sent immediately, and the accounts whose balance Redis has lost. It
// skips the accounts that it could not read, for example because their shard is down.
func (m *Manager) findLostBalances(ctx context.Context, accountIDs []int64) (ready []model.StoredBalance, lost []int64, _ error) {
	stored, err := m.DB.Balances(ctx, accountIDs)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(stored))
	for i := range stored {
		names[i] = model.LimiterName(stored[i].AccountID)
	}
	live, errs := m.Limiter.ReadBalances(ctx, names)
	for i, balance := range stored {
		switch {
		case errs[i] != nil:
		case live[i] == nil && (balance.Sent > 0 || balance.Charged > 0):
			lost = append(lost, balance.AccountID)
		default:
			ready = append(ready, balance)
		}
	}
	return ready, lost, cmp.Or(errs...)
}

func (m *Manager) send(ctx context.Context, stored []model.StoredBalance) error {
	if len(stored) == 0 {
		return nil
	}
	balances := make([]limiter.Balance, len(stored))
	for i, b := range stored {
		balances[i] = limiter.Balance{
			Account: model.LimiterName(b.AccountID), Granted: b.Granted, Version: b.Credits, Charged: b.Charged, Refunded: b.Refunded,
		}
	}
	if err := m.Limiter.SetBalances(ctx, balances); err != nil {
		return err
	}
	return m.DB.MarkCreditsSent(ctx, stored)
}

// Balances returns each account's balance, in order. It falls back to Postgres for a balance that Redis cannot supply,
// and schedules a restore if Redis has lost a balance or is missing a credit.
func (m *Manager) Balances(ctx context.Context, accounts []*model.Account) ([]model.Balance, error) {
	ids, names := make([]int64, len(accounts)), make([]string, len(accounts))
	for i, account := range accounts {
		ids[i], names[i] = account.ID, model.LimiterName(account.ID)
	}
	currency, err := m.DB.Currency(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := m.DB.Balances(ctx, ids)
	if err != nil {
		return nil, err
	}
	stored := make(map[int64]model.StoredBalance, len(rows))
	for _, row := range rows {
		stored[row.AccountID] = row
	}
	live, errs := m.Limiter.ReadBalances(ctx, names)
	balances := make([]model.Balance, len(accounts))
	for i, account := range accounts {
		row := stored[account.ID]
		balances[i] = row.WithLive(live[i], account, currency)
		// Even a credit that was sent can be missing, for example if it went to a primary during a failover.
		if errs[i] == nil && (balances[i].Degraded || balances[i].Granted != row.Granted) {
			m.RestoreBalances(account.ID)
		}
	}
	return balances, nil
}
