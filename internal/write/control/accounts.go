package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// CreateAccount creates an account, with any keys that the change lists.
func (c *Control) CreateAccount(ctx context.Context, actor model.Actor, change model.AccountChange) (saved model.Account, _ []NewSecret, _ error) {
	outcome, err := c.writeAsProvisioner(ctx, actor, func(cs *changeSet) (err error) {
		if err := cs.checkAccountNameFree(ctx, change.Name, 0); err != nil {
			return err
		}
		saved, err = cs.putAccount(model.Account{}, change, nil, "")
		return err
	})
	return saved, outcome.Secrets, err
}

// UpdateAccount updates the fields and keys that are present in the change.
func (c *Control) UpdateAccount(
	ctx context.Context, actor model.Actor, name string, change model.AccountChange, precondition Precondition,
) (model.Account, []NewSecret, error) {
	return c.updateAccount(ctx, actor, name, change, precondition, nil)
}

// UpdateAccountAsReviewed is like [Control.UpdateAccount], but returns an [*UnreviewedError] if the
// change has losses whose [model.Effects.LossesDigest] differs from reviewed.
func (c *Control) UpdateAccountAsReviewed(
	ctx context.Context, actor model.Actor, name string, change model.AccountChange, precondition Precondition, reviewed string,
) (model.Account, error) {
	saved, _, err := c.updateAccount(ctx, actor, name, change, precondition, &reviewed)
	return saved, err
}

func (c *Control) updateAccount(
	ctx context.Context, actor model.Actor, name string, change model.AccountChange, precondition Precondition, reviewed *string,
) (saved model.Account, _ []NewSecret, _ error) {
	outcome, err := c.writeAccount(ctx, actor, name, precondition, func(cs *changeSet, account model.Account) (err error) {
		cs.reviewedDigest = reviewed
		if err := cs.checkAccountNameFree(ctx, change.Name, account.ID); err != nil {
			return err
		}
		if change.NextPlan.Value.IsAtPeriodEnd() {
			if err := cs.loadRunningPeriods(ctx, account.ID); err != nil {
				return err
			}
		}
		var keys []model.Key
		if len(change.Keys) > 0 {
			if keys, err = cs.tx.KeysOf(ctx, []int64{account.ID}, model.ListParams{}); err != nil {
				return err
			}
		}
		saved, err = cs.putAccount(account, change, keys, "")
		return err
	})
	return saved, outcome.Secrets, err
}

// DeleteAccount deletes an account with its keys and usage.
func (c *Control) DeleteAccount(ctx context.Context, actor model.Actor, name string, precondition Precondition) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	_, err := c.writeAccount(ctx, actor, name, precondition, func(cs *changeSet, account model.Account) error {
		cs.deleteAccount(account)
		return nil
	})
	return err
}

// writeAccount runs an admin's or a provision token's edit of a stored account, if the precondition holds.
func (c *Control) writeAccount(
	ctx context.Context, actor model.Actor, name string, precondition Precondition, edit func(*changeSet, model.Account) error,
) (Outcome, error) {
	return c.writeAsProvisioner(ctx, actor, func(cs *changeSet) error {
		account, err := cs.tx.Account(ctx, name)
		if err != nil {
			return err
		}
		if err := precondition.check(model.KindAccount, account.Revision); err != nil {
			return err
		}
		return edit(cs, account)
	})
}

func (cs *changeSet) checkAccountNameFree(ctx context.Context, name string, ownID int64) error {
	existing, err := cs.tx.AccountsNamed(ctx, []string{strings.TrimSpace(name)})
	if err != nil {
		return err
	}
	if len(existing) > 0 && existing[0].ID != ownID {
		return model.NewError(model.ErrConflict, fmt.Sprintf("an account named %q already exists", existing[0].Name))
	}
	return nil
}

// putAccount applies a change to a stored account and its keys, or to the zero Account to create one.
// The path locates the change within its request, for error messages.
func (cs *changeSet) putAccount(stored model.Account, change model.AccountChange, keys []model.Key, path string) (model.Account, error) {
	var problems model.Problems
	account, err := stored.WithChange(change, cs.plans, cs.currency, cs.periods[stored.ID], cs.now)
	problems.Add(path, err)
	if cs.keepTopUps {
		account.Overrides = model.WithTopUps(account.Overrides, stored.Overrides, cs.planOf(&account), cs.now)
	}

	if stored.ID == 0 {
		account.ID, account.CreatedAt = cs.tx.NewID(), cs.now
		account = cs.saveAccount(model.Create, account, describe.DiffWithMoney(cs.money(), nil, &account))
	} else if fields, changed := describe.CompareWithMoney(cs.money(), &stored, &account); changed {
		account = cs.saveAccount(model.Update, account, fields)
		cs.addPlanEvent(&stored, &account)
		if !slices.Equal(stored.Emails, account.Emails) {
			cs.accountsWithNewEmails = append(cs.accountsWithNewEmails, account.ID)
		}
	}
	if account.ExternalID != "" && account.ExternalID != stored.ExternalID {
		cs.externalIDs = append(cs.externalIDs, externalIDClaim{externalID: account.ExternalID, accountID: account.ID, path: path})
	}
	if len(problems) == 0 {
		cs.addLosses(&stored, &account)
	}
	problems.Add("", cs.putKeys(&account, keys, change.Keys, path))
	return account, problems.Err()
}

func (cs *changeSet) saveAccount(action model.Action, account model.Account, fields []model.FieldChange) model.Account {
	account.Revision = cs.tx.Revision
	cs.savedAccounts = append(cs.savedAccounts, account)
	cs.recordForAccount(account.ID, action, model.KindAccount, account.Name, fields)
	return account
}

func (cs *changeSet) deleteAccount(account model.Account) {
	cs.recordForAccount(account.ID, model.Delete, model.KindAccount, account.Name, describe.DiffWithMoney(cs.money(), &account, nil))
	cs.deletedAccounts = append(cs.deletedAccounts, account.ID)
}
