package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/limiter"
)

// The prepaid customer pays whenever its balance is below payBelow. Amounts are in millionths.
const (
	payBelow = 400_000_000
	payment  = 1_000_000_000
)

// pay credits the payment with this number, once, however many instances try.
func pay(ctx context.Context, c *control.Control, number int64) error {
	input := model.CreditInput{ID: fmt.Sprint("sample-payment-", number), Amount: model.AmountTextOf(payment), Note: "Automatic payment"}
	_, _, err := c.AddCredit(ctx, actor, prepaidAccount, input)
	return err
}

// seedBalance credits the payments that the history needed, each at its time, and draws what it spent.
func seedBalance(ctx context.Context, c *control.Control, past *history) error {
	subject, _ := c.Catalog.ByAccount(prepaidAccount)
	accountID := subject.Scope().AccountID
	balance := limiter.Balance{Account: model.LimiterName(accountID)}
	for _, row := range past.modelRows {
		if row.AccountID != accountID {
			continue
		}
		if balance.Granted-balance.Charged < payBelow {
			balance.Version++
			balance.Granted += payment
			if err := pay(ctx, backdate(c, row.At), balance.Version); err != nil {
				return err
			}
		}
		balance.Charged += row.Units[limiter.UnitSpend]
	}
	return c.Checkpoints.Limiter.SetBalances(ctx, []limiter.Balance{balance})
}

// Payments keeps the prepaid customer in credit until ctx ends.
func Payments(ctx context.Context, c *control.Control) {
	periodic.Every(ctx, time.Minute, func() {
		if err := payIfLow(ctx, c); err != nil && ctx.Err() == nil {
			c.Log.Warn("cannot add the demo's next credit; will retry", "cause", err)
		}
	})
}

func payIfLow(ctx context.Context, c *control.Control) error {
	subject, found := c.Catalog.ByAccount(prepaidAccount)
	if !found { // A visitor has deleted it, or the demo is from an earlier release.
		return nil
	}
	balances, err := c.Checkpoints.Balances(ctx, []*model.Account{subject.Account()})
	if err != nil || balances[0].Balance >= payBelow {
		return err
	}
	return pay(ctx, c, balances[0].Credits+1)
}
