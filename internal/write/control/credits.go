package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
)

// AddCredit adds to an account's balance, once for each id. It returns the stored credit, and whether this call added it.
//
// Every instance's checks see the credit when it returns, unless Redis cannot be reached. The credit is
// safe even then, and a background job sends it.
func (c *Control) AddCredit(ctx context.Context, actor model.Actor, name string, input model.CreditInput) (credit model.Credit, added bool, err error) {
	var accountID int64
	_, err = c.writeAccount(ctx, actor, name, "", func(cs *changeSet, account model.Account) error {
		accountID = account.ID
		credit, added, err = cs.addCredit(ctx, &account, input)
		return err
	})
	if err != nil {
		return credit, false, err
	}
	linkResponseToAccount(ctx, accountID)
	// A repeat sends it too, because the call that added it may not have done so yet.
	return credit, added, c.sendBalance(ctx, accountID)
}

// sendBalance sends an account's credits to Redis once they are committed.
func (c *Control) sendBalance(ctx context.Context, accountID int64) error {
	return afterCommit(ctx, func(ctx context.Context) error {
		if err := c.Checkpoints.SendBalances(context.WithoutCancel(ctx), accountID); err != nil {
			c.Log.Warn("a credit is stored, but has not reached Redis yet; will retry", "cause", err)
		}
		return nil
	})
}

func (cs *changeSet) addCredit(ctx context.Context, account *model.Account, input model.CreditInput) (_ model.Credit, added bool, _ error) {
	credit, err := input.Resolve(cs.currency)
	if err != nil {
		return credit, false, err
	}
	earlier, err := cs.tx.Credit(ctx, account.ID, credit.ID)
	switch {
	case err == nil && earlier.Amount == credit.Amount:
		return earlier, false, nil
	case err == nil:
		return earlier, false, model.NewError(model.ErrConflict, fmt.Sprintf(
			"id: %.80q was already credited with %s; to correct it, add the difference under another id", credit.ID, cs.currency.Format(earlier.Amount)))
	case !errors.Is(err, model.ErrNotFound):
		return credit, false, err
	}

	if err := cs.tx.UseFeature(ctx, model.FeatureMoney); err != nil {
		return credit, false, err
	}
	credit.CreatedAt, credit.CreatedBy = cs.now, cs.actor.Name
	granted, err := cs.tx.AddCredit(ctx, account.ID, &credit)
	if err != nil {
		return credit, false, err
	}
	if err := model.CheckGranted(granted, cs.currency); err != nil {
		return credit, false, model.Invalid("amount", err.Error())
	}
	fields := []model.FieldChange{{Field: "id", To: credit.ID}, {Field: "amount", To: cs.currency.Format(credit.Amount)}}
	if credit.Note != "" {
		fields = append(fields, model.FieldChange{Field: "note", To: credit.Note})
	}
	cs.recordForAccount(account.ID, model.Create, model.KindCredit, account.Name, fields)
	return credit, true, nil
}
