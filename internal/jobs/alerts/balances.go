package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// lowBalances finds the prepaid accounts whose balance is low or exhausted. It is exhausted at zero, and also
// once it is low and has refused a check, because what is left may be too little for any check to spend.
func (w *Watcher) lowBalances(ctx context.Context, scan *postgres.EventScan, active []catalog.Subject, now time.Time) (candidates []model.EventCandidate, _ error) {
	var (
		accounts []*model.Account
		ids      []int64
	)
	for _, subject := range active {
		if subject.Plan().Prepaid {
			accounts = append(accounts, subject.Account())
			ids = append(ids, subject.Account().ID)
		}
	}
	if len(accounts) == 0 {
		return nil, nil
	}
	refused, err := scan.RefusedByBalance(ctx, ids)
	if err != nil {
		return nil, err
	}
	balances, err := w.Checkpoints.Balances(ctx, accounts)
	for i, balance := range balances {
		if balance.Degraded {
			err = model.ErrUnavailable
			continue
		}
		if balance.IsLow() {
			candidates = append(candidates, balanceEvent(model.BalanceLow, "The balance is low", balance, ids[i], now))
		}
		_, wasRefused := slices.BinarySearch(refused, ids[i])
		switch {
		case balance.Credits == 0:
			candidates = append(candidates, balanceEvent(model.BalanceExhausted, "The account has no credit yet", balance, ids[i], now))
		case balance.IsUsedUp():
			candidates = append(candidates, balanceEvent(model.BalanceExhausted, "The balance has run out", balance, ids[i], now))
		case balance.IsLow() && wasRefused:
			candidates = append(candidates, balanceEvent(model.BalanceExhausted, "The balance did not cover a request", balance, ids[i], now))
		}
	}
	return candidates, err
}
