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

// These are the prepaid customer's amounts, in millionths.
const (
	// The customer makes a payment whenever its balance is below payBelow.
	payBelow = 40_000_000
	payment  = 1_000_000_000
	// startingBalance is roughly the balance when the demo starts. It is below the account's low_balance.
	startingBalance = 180_000_000
)

// pay adds a payment as a credit. Its number makes it idempotent, in case several instances try.
func pay(ctx context.Context, c *control.Control, number, amount int64) error {
	input := model.CreditInput{ID: fmt.Sprint("sample-payment-", number), Amount: model.AmountTextOf(amount), Note: "Automatic payment"}
	_, _, err := c.AddCredit(ctx, actor, prepaidAccount, input)
	return err
}

// seedBalance adds the payments that the history needed, each backdated to its time, and deducts what the history
// spent.
func seedBalance(ctx context.Context, c *control.Control, past *history) error {
	const dollar = 1_000_000
	subject, _ := c.Catalog.ByAccount(prepaidAccount)
	accountID := subject.Scope().AccountID
	needed := int64(startingBalance)
	for _, spent := range past.monthlyUse(accountID, model.Period{End: past.now}) {
		needed += spent
	}
	balance := limiter.Balance{Account: model.LimiterName(accountID)}
	amount := payment + needed%payment/dollar*dollar // The first payment includes the remainder.
	for i := range past.rows {
		row := &past.rows[i]
		if row.AccountID != accountID {
			continue
		}
		balance.Charged += row.Units[limiter.UnitSpend]
		if balance.Granted-balance.Charged < payBelow {
			balance.Version++
			balance.Granted += amount
			if err := pay(ctx, backdate(c, row.At), balance.Version, amount); err != nil {
				return err
			}
			amount = payment
		}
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
	return pay(ctx, c, balances[0].Credits+1, payment)
}
