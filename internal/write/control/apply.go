package control

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// A large file is held in memory whole, and by default garbage would grow as large again.
const (
	largeFileBytes     = 1 << 20
	largeFileGCPercent = 50
)

// ApplyOptions say how a config file is applied.
type ApplyOptions struct {
	DryRun bool
	// Prune deletes the plans, networks and accounts that are missing from the file's sections, and revokes
	// the keys that are missing from an account's list. It skips the accounts that have credits, or that a
	// check or a sign-up created.
	Prune        bool
	Precondition Precondition
}

// Apply applies a config file in one transaction.
func (c *Control) Apply(ctx context.Context, actor model.Actor, text []byte, options ApplyOptions) (Outcome, error) {
	outcome, err := c.applyFile(ctx, actor, text, options.Prune, func(cs *changeSet) (bool, error) {
		cs.dryRun = options.DryRun
		storedRevision := cs.tx.Revision - 1 // The transaction already has the next revision.
		return true, options.Precondition.check(model.KindConfig, storedRevision)
	})
	if options.DryRun {
		outcome.Secrets = nil
	}
	return outcome, err
}

// ApplyAtStart applies the --config file, unless it is unchanged since it was last applied at start. A
// restart therefore does not undo edits made in the meantime.
func (c *Control) ApplyAtStart(ctx context.Context, text []byte) (Outcome, error) {
	hash := model.Hash(sha256.Sum256(text)).String()
	installation, err := c.DB.Installation(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if installation.ConfigHash == hash { // This early check avoids parsing a large file.
		return Outcome{}, c.Catalog.Sync(ctx) // Another instance may have applied it since this one loaded its catalog.
	}
	return c.applyFile(ctx, model.Actor{Name: "--config", Role: model.RoleAdmin}, text, false, func(cs *changeSet) (bool, error) {
		differs := cs.tx.ConfigHash != hash
		cs.tx.ConfigHash = hash
		return differs, nil
	})
}

// ApplyDemo applies sample data to an empty database, and marks the database as a demo. It leaves an
// existing demo unchanged, and fails on any other database.
func (c *Control) ApplyDemo(ctx context.Context, text []byte) (Outcome, error) {
	return c.applyFile(ctx, model.Actor{Name: "--demo", Role: model.RoleAdmin}, text, false, func(cs *changeSet) (bool, error) {
		if cs.tx.Demo {
			return false, nil
		}
		tokens, err := cs.tx.Tokens(ctx, model.ListParams{Limit: 1})
		if err != nil {
			return false, err
		}
		if len(cs.plans) > 0 || len(tokens) > 0 {
			return false, model.NewError(model.ErrConflict, "the database holds other data; give the demo its own --data-dir or database")
		}
		cs.tx.Demo = true
		return true, nil
	})
}

// applyFile calls prepare within the transaction, and then applies the file if prepare says to proceed.
func (c *Control) applyFile(
	ctx context.Context, actor model.Actor, text []byte, prune bool, prepare func(*changeSet) (proceed bool, _ error),
) (Outcome, error) {
	if err := actor.MayAdminister(); err != nil {
		return Outcome{}, err
	}
	if len(text) > largeFileBytes { // An instance applies one file at a time.
		usualGCPercent := debug.SetGCPercent(largeFileGCPercent)
		defer debug.SetGCPercent(usualGCPercent)
	}
	file, err := configfile.Parse(text)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := c.commit(ctx, actor, func(cs *changeSet) error {
		if proceed, err := prepare(cs); err != nil || !proceed {
			return err
		}
		cs.keepTopUps = !prune
		cs.Warnings = file.Warnings
		if _, err := cs.putSettings(ctx, file.Settings, "", "settings"); err != nil {
			return err
		}
		if err := cs.applyPlans(file.Plans, prune); err != nil {
			return err
		}
		if err := cs.applyNetworks(ctx, file.Networks, prune); err != nil {
			return err
		}
		accounts := file.Accounts
		file.Accounts = nil // Let them be garbage collected before the change set is saved.
		return cs.applyAccounts(ctx, accounts, prune)
	})
	return outcome, file.Locate(err)
}

func (cs *changeSet) applyPlans(inputs []model.PlanInput, prune bool) error {
	var problems model.Problems
	plans := make([]model.Plan, len(inputs))
	for i := range inputs {
		var err error
		plans[i], err = inputs[i].Resolve(cs.currency)
		problems.Add(model.ItemPath("plans", i), err)
	}
	if len(problems) > 0 {
		return problems
	}
	omitted := maps.Clone(cs.plans)
	for _, plan := range plans {
		cs.putPlan(plan)
		delete(omitted, model.Fold(plan.Name))
	}
	if prune && inputs != nil {
		for _, id := range slices.Sorted(maps.Keys(omitted)) {
			cs.deletePlan(omitted[id].Plan)
		}
	}
	for i, plan := range plans {
		problems.Add(model.ItemPath("plans", i), cs.checkExclusiveFlags(plan))
	}
	return problems.Err()
}

func (cs *changeSet) applyAccounts(ctx context.Context, changes []model.AccountChange, prune bool) error {
	if changes == nil {
		return nil
	}
	names := make([]string, len(changes))
	for i := range changes {
		names[i] = changes[i].Name
	}
	stored, keys, err := cs.readAccounts(ctx, names, prune)
	if err != nil {
		return err
	}
	if err := cs.loadKeyIDsBySecret(ctx, changes, func(name string) []model.Key { return keys[stored[model.Fold(name)].ID] }); err != nil {
		return err
	}
	if err := cs.preparePeriodEnds(ctx, changes, stored); err != nil {
		return err
	}
	cs.preallocate(changes, stored)
	var problems model.Problems
	for i, change := range changes {
		changes[i] = model.AccountChange{} // Let its keys be garbage collected as the change set grows.
		former := stored[model.Fold(change.Name)]
		delete(stored, model.Fold(change.Name))
		path := model.ItemPath("accounts", i)
		account, err := cs.putAccount(former, change, keys[former.ID], path)
		problems.Add("", err)
		if problems.Full() {
			break
		}
		cs.warnOfReplacedPeople(&former, &account, path)
		if prune && change.Keys != nil {
			cs.pruneKeys(&account, keys[former.ID], change.Keys)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) { // Accounts remain here only when pruning.
		if account := stored[name]; account.HasCredits || account.CreatedBy != "" {
			cs.Skipped = append(cs.Skipped, account.Name)
		} else {
			cs.deleteAccount(account)
		}
	}
	return problems.Err()
}

// preallocate sizes the change set's lists in advance, since growing a slice briefly doubles its memory.
func (cs *changeSet) preallocate(changes []model.AccountChange, stored map[string]model.Account) {
	var accounts, keys int
	for i := range changes {
		if _, exists := stored[model.Fold(changes[i].Name)]; !exists {
			accounts++
			keys += len(changes[i].Keys)
		}
	}
	cs.savedAccounts = slices.Grow(cs.savedAccounts, accounts)
	cs.savedKeys = slices.Grow(cs.savedKeys, keys)
	cs.Changes = slices.Grow(cs.Changes, accounts+keys)
}

// readAccounts returns the named (or all) accounts by folded name, and their keys by account ID.
func (cs *changeSet) readAccounts(ctx context.Context, names []string, all bool) (map[string]model.Account, map[int64][]model.Key, error) {
	var (
		accounts []model.Account
		err      error
	)
	if all {
		accounts, err = cs.tx.AllAccounts(ctx)
	} else {
		accounts, err = cs.tx.AccountsNamed(ctx, names)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read accounts: %w", err)
	}
	keys, err := cs.tx.KeysByAccount(ctx, accounts)
	if err != nil {
		return nil, nil, fmt.Errorf("read keys: %w", err)
	}
	return accountsByName(accounts), keys, nil
}

func accountsByName(accounts []model.Account) map[string]model.Account {
	byName := make(map[string]model.Account, len(accounts))
	for _, account := range accounts {
		byName[model.Fold(account.Name)] = account
	}
	return byName
}

func (cs *changeSet) pruneKeys(account *model.Account, stored []model.Key, listed []model.KeyChange) {
	kept := make(map[int64]bool, len(listed))
	for _, key := range cs.matchKeys(stored, listed) {
		kept[key.ID] = true
	}
	for _, key := range stored {
		if !kept[key.ID] {
			cs.revokeKey(account, key)
		}
	}
}
