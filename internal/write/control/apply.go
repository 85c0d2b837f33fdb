package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// ApplyOptions say how a config file is applied.
type ApplyOptions struct {
	DryRun bool
	// Prune deletes the plans and accounts that the file's sections leave out, and
	// revokes the keys that an account's list leaves out.
	Prune  bool
	Expect Precondition
}

// Apply applies a config file in one transaction.
func (c *Control) Apply(ctx context.Context, actor model.Actor, text []byte, options ApplyOptions) (Outcome, error) {
	outcome, err := c.applyFile(ctx, actor, text, options.Prune, func(d *draft) (bool, error) {
		d.dryRun = options.DryRun
		return true, options.Expect.check(model.KindConfig, d.tx.Revision-1)
	})
	if options.DryRun {
		outcome.Secrets = nil
	}
	return outcome, err
}

// ApplyAtStart applies a file unless it is the one last applied this way, so
// that a restart undoes no edit.
func (c *Control) ApplyAtStart(ctx context.Context, text []byte) (Outcome, error) {
	hash := model.Hash(sha256.Sum256(text)).String()
	if installation, err := c.DB.Installation(ctx); err != nil || installation.ConfigHash == hash {
		return Outcome{}, err // saves parsing a large file
	}
	return c.applyFile(ctx, model.Actor{Name: "--config", Role: model.RoleAdmin}, text, false, func(d *draft) (bool, error) {
		differs := d.tx.ConfigHash != hash
		d.tx.ConfigHash = hash
		return differs, nil
	})
}

// ApplyDemo applies sample data to an empty database, and marks it as a demo's.
// It leaves an earlier demo as it is, and refuses any other database.
func (c *Control) ApplyDemo(ctx context.Context, text []byte) (Outcome, error) {
	return c.applyFile(ctx, model.Actor{Name: "--demo", Role: model.RoleAdmin}, text, false, func(d *draft) (bool, error) {
		if d.tx.Demo {
			return false, nil
		}
		tokens, err := d.tx.Tokens(ctx, model.Page{Limit: 1})
		if len(d.plans) > 0 || len(tokens) > 0 {
			return false, model.NewError(model.ErrConflict, "the database holds other data; give the demo its own --data-dir or database")
		}
		d.tx.Demo = true
		return true, err
	})
}

func (c *Control) applyFile(ctx context.Context, actor model.Actor, text []byte, prune bool, wanted func(*draft) (bool, error)) (Outcome, error) {
	if err := actor.MayAdminister(); err != nil {
		return Outcome{}, err
	}
	file, err := configfile.Parse(text)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := c.commit(ctx, actor, func(d *draft) error {
		if proceed, err := wanted(d); err != nil || !proceed {
			return err
		}
		d.keepsTopUps, d.Warnings = !prune, file.Warnings
		if err := d.applySettings(ctx, file.Settings); err != nil {
			return err
		}
		if err := d.applyPlans(file.Plans, prune); err != nil {
			return err
		}
		accounts := file.Accounts
		file.Accounts = nil // so that their memory is free for the saving
		return d.applyAccounts(ctx, accounts, prune)
	})
	return outcome, file.Locate(err)
}

func (d *draft) applyPlans(plans []model.Plan, prune bool) error {
	leftOut := maps.Clone(d.plans)
	for _, plan := range plans {
		d.putPlan(plan)
		delete(leftOut, model.Fold(plan.Name))
	}
	if prune && plans != nil {
		for _, id := range slices.Sorted(maps.Keys(leftOut)) {
			d.deletePlan(leftOut[id].Plan)
		}
	}
	var problems model.Problems
	for i, plan := range plans {
		problems.Add(model.ItemPath("plans", i), d.checkAnonymous(plan))
	}
	return problems.Err()
}

func (d *draft) applyAccounts(ctx context.Context, changes []model.AccountChange, prune bool) error {
	if changes == nil {
		return nil
	}
	names := make([]string, len(changes))
	for i := range changes {
		names[i] = changes[i].Name
	}
	stored, keys, err := d.readAccounts(ctx, names, prune)
	if err != nil {
		return err
	}
	if err := d.findHolders(ctx, changes, func(name string) []model.Key { return keys[stored[model.Fold(name)].ID] }); err != nil {
		return err
	}
	d.reserve(changes, stored)
	var problems model.Problems
	for i, change := range changes {
		changes[i] = model.AccountChange{} // so that its keys are freed as the draft grows
		former := stored[model.Fold(change.Name)]
		delete(stored, model.Fold(change.Name))
		account, err := d.putAccount(former, change, keys[former.ID], model.ItemPath("accounts", i))
		if problems.Add("", err); problems.Full() {
			break
		}
		if prune && change.Keys != nil {
			d.pruneKeys(&account, keys[former.ID], change.Keys)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) { // only pruning read any that are left
		d.deleteAccount(stored[name])
	}
	return problems.Err()
}

// reserve makes room for the new accounts and their keys at once, since growing a long
// list holds it twice.
func (d *draft) reserve(changes []model.AccountChange, stored map[string]model.Account) {
	var accounts, keys int
	for i := range changes {
		if _, exists := stored[model.Fold(changes[i].Name)]; !exists {
			accounts++
			keys += len(changes[i].Keys)
		}
	}
	d.savedAccounts = slices.Grow(d.savedAccounts, accounts)
	d.savedKeys = slices.Grow(d.savedKeys, keys)
	d.Changes = slices.Grow(d.Changes, accounts+keys)
}

// readAccounts returns the named accounts, or all, by folded name, and their keys.
func (d *draft) readAccounts(ctx context.Context, names []string, all bool) (map[string]model.Account, map[int64][]model.Key, error) {
	var (
		accounts []model.Account
		err      error
	)
	if all {
		accounts, err = d.tx.AllAccounts(ctx)
	} else {
		accounts, err = d.tx.AccountsNamed(ctx, names)
	}
	keys, keysErr := d.tx.KeysByAccount(ctx, accounts)
	if err := errors.Join(err, keysErr); err != nil {
		return nil, nil, fmt.Errorf("read accounts: %w", err)
	}
	return byFoldedName(accounts), keys, nil
}

func byFoldedName(accounts []model.Account) map[string]model.Account {
	byName := make(map[string]model.Account, len(accounts))
	for _, account := range accounts {
		byName[model.Fold(account.Name)] = account
	}
	return byName
}

func (d *draft) pruneKeys(account *model.Account, stored []model.Key, listed []model.KeyChange) {
	kept := make(map[int64]bool, len(listed))
	for _, key := range d.keysMeant(stored, listed) {
		kept[key.ID] = true
	}
	for _, key := range stored {
		if !kept[key.ID] {
			d.revokeKey(account, key)
		}
	}
}
