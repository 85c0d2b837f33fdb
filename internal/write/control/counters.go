package control

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	// counterBatch is the number of counters per transaction. Other writes can run between batches.
	counterBatch = 2000
	// concurrentRedisCalls lets the calls for a long list be pipelined, while leaving most of the store's
	// queue free for checks.
	concurrentRedisCalls = 256
)

// CounterValue is a counter with the usage to set it to.
type CounterValue struct {
	Counter
	Used model.AmountText `json:"used"`
}

// counterUpdate is a validated [CounterValue], with its subject and rule resolved.
type counterUpdate struct {
	CounterValue
	subject catalog.Subject
	caller  model.Caller
	rule    model.Rule
	used    int64
	// previousUsed is for the audit log.
	previousUsed int64
}

// SetCounter sets a counter's usage and returns its new standing. Within [Control.RunIdempotent] the counter is
// not set until the commit, so the standing is zero and the checkpoint is saved in the background.
func (c *Control) SetCounter(ctx context.Context, actor model.Actor, counter Counter, used model.AmountText, precondition Precondition) (wire.Standing, error) {
	if err := actor.MayAdminister(); err != nil {
		return wire.Standing{}, err
	}
	value := CounterValue{counter.trimmed(), used}
	owners, err := c.loadOwners(ctx, []CounterValue{value})
	if err != nil {
		return wire.Standing{}, err
	}
	update, err := c.resolveCounter(value, owners, precondition)
	if err != nil {
		return wire.Standing{}, err
	}
	if err := c.setBatch(ctx, actor, []counterUpdate{update}, precondition); err != nil || postgres.InTransaction(ctx) {
		return wire.Standing{}, err
	}
	standing, err := c.Enforcer.Standing(ctx, update.subject, update.caller, &update.rule, update.Label)
	if err != nil {
		return standing, err
	}
	return standing, c.Checkpoints.Save(ctx)
}

// SetCounters is like [Control.SetCounter] for a list. If any item is invalid, nothing is set. After
// any other failure some counters may have been set, and it is safe to retry.
func (c *Control) SetCounters(ctx context.Context, actor model.Actor, list []CounterValue) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	updates, err := c.resolveCounters(ctx, list)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(updates, counterBatch) {
		if err := c.setBatch(ctx, actor, batch, ""); err != nil {
			return err
		}
	}
	return c.Checkpoints.Save(ctx)
}

func (c *Control) resolveCounters(ctx context.Context, list []CounterValue) ([]counterUpdate, error) {
	list = slices.Clone(list)
	for i := range list {
		list[i].Counter = list[i].trimmed()
	}
	owners, err := c.loadOwners(ctx, list)
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	updates, seen := make([]counterUpdate, len(list)), make(map[Counter]int, len(list))
	for i := 0; i < len(list) && !problems.Full(); i++ {
		updates[i], err = c.resolveCounter(list[i], owners, "")
		if err == nil {
			counter := updates[i].canonical()
			if first, twice := seen[counter]; twice {
				err = fmt.Errorf("is the same counter as counters[%d]; combine the two into one item", first)
			}
			seen[counter] = i
		}
		problems.Add(model.ItemPath("counters", i), err)
	}
	return updates, problems.Err()
}

func (c *Control) resolveCounter(value CounterValue, owners counterOwners, precondition Precondition) (u counterUpdate, err error) {
	u.CounterValue = value
	if u.caller, err = model.ParseCaller(u.User, u.IP); err != nil {
		return u, err
	}
	scope, err := owners.scopeOf(u.Counter, precondition)
	if err != nil {
		return u, err
	}
	if u.subject, err = c.subjectOf(scope); err != nil {
		return u, err
	}
	if u.rule, err = u.findRule(u.subject.Rules(c.Now())); err != nil {
		return u, err
	}
	if u.used, err = owners.currency.ParseUnit(u.rule.Counts, u.Used); err != nil {
		return u, model.Invalid("used", err.Error())
	}
	return u, u.rule.CheckSettable(u.used)
}

// setBatch commits the audit entries before it sets the counters, so that no counter is set without an
// entry. It never calls Redis while holding the write lock, which would delay key revocations.
func (c *Control) setBatch(ctx context.Context, actor model.Actor, updates []counterUpdate, precondition Precondition) error {
	if err := c.readPreviousValues(ctx, updates); err != nil {
		return err
	}
	if _, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error { return cs.recordCounters(ctx, updates, precondition) }); err != nil {
		return err
	}
	return afterCommit(ctx, func(ctx context.Context) error {
		// The audit entries are committed, so finish even if the caller has gone. The store has its own
		// timeouts.
		return forEachUpdate(context.WithoutCancel(ctx), updates, func(ctx context.Context, u *counterUpdate) error {
			return c.Enforcer.Set(ctx, u.subject, u.caller, &u.rule, u.Label, u.used)
		})
	})
}

// readPreviousValues fills in previousUsed. It first restores any quotas that Redis has lost, because a
// later restore would overwrite the new values.
func (c *Control) readPreviousValues(ctx context.Context, updates []counterUpdate) error {
	accountIDs := make([]int64, len(updates))
	for i := range updates {
		accountIDs[i] = updates[i].subject.Scope().AccountID
	}
	if err := c.Checkpoints.RestoreAccounts(ctx, c.DB.Queries, accountIDs); err != nil {
		return err
	}
	return forEachUpdate(ctx, updates, func(ctx context.Context, u *counterUpdate) error {
		standing, err := c.Enforcer.Standing(ctx, u.subject, u.caller, &u.rule, u.Label)
		u.previousUsed = standing.Used
		return err
	})
}

// recordCounters adds the audit entries. It checks each account or plan again, because they were read
// before the write lock was taken, and an entry for a deleted account would never be erased.
func (cs *changeSet) recordCounters(ctx context.Context, updates []counterUpdate, precondition Precondition) error {
	names := make([]string, len(updates))
	for i := range updates {
		names[i] = updates[i].Account
	}
	accounts, err := cs.tx.AccountsNamed(ctx, names)
	if err != nil {
		return err
	}
	owners := counterOwners{plans: cs.plans, accounts: accountsByName(accounts)}
	for i := range updates {
		u := &updates[i]
		scope, err := owners.scopeOf(Counter{Account: u.Account, Plan: u.Plan}, precondition)
		if err != nil {
			return err
		}
		if scope.AccountID != u.subject.Scope().AccountID {
			return model.NewError(model.ErrConflict, fmt.Sprintf("the account %q has just been replaced; try again", u.Account))
		}
		plan := u.subject.Plan()
		used := model.FieldChange{Field: "used", From: plan.FormatUnit(u.rule.Counts, u.previousUsed), To: plan.FormatUnit(u.rule.Counts, u.used)}
		cs.recordForAccount(scope.AccountID, model.Update, model.KindCounter, u.String(), []model.FieldChange{used})
	}
	return nil
}

func forEachUpdate(ctx context.Context, updates []counterUpdate, call func(context.Context, *counterUpdate) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRedisCalls)
	for i := range updates {
		group.Go(func() error { return call(ctx, &updates[i]) })
	}
	return group.Wait()
}

func (c *Control) subjectOf(scope model.Scope) (catalog.Subject, error) {
	subject, found := c.Catalog.ByScope(scope)
	if !found {
		return subject, model.NewError(model.ErrUnavailable, "the configuration has not reached this instance yet; try again")
	}
	return subject, nil
}
