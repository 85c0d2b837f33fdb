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
	// counterBatch is how many counters one write records. Other writes get their turn
	// between batches.
	counterBatch = 2000
	// concurrentRedisCalls lets a long list share its round trips to Redis, and leaves
	// most of the store's queue to the checks.
	concurrentRedisCalls = 256
)

// CounterValue is what has been used of a counter.
type CounterValue struct {
	Counter
	Used int64 `json:"used"`
}

// counterUpdate is a spending that has been checked.
type counterUpdate struct {
	CounterValue
	subject catalog.Subject
	caller  model.Caller
	rule    model.Rule
	// formerlyUsed is for the audit log.
	formerlyUsed int64
}

// SetCounter makes used what has been spent of a rule, and returns the standing.
// Within [Control.Once] the counter is set at the commit, so the standing is zero, and
// the checkpoint is left to the background.
func (c *Control) SetCounter(ctx context.Context, actor model.Actor, counter Counter, used int64, expect Precondition) (wire.Standing, error) {
	if err := actor.MayAdminister(); err != nil {
		return wire.Standing{}, err
	}
	spending := CounterValue{counter.trimmed(), used}
	owners, err := c.ownersOf(ctx, []CounterValue{spending})
	if err != nil {
		return wire.Standing{}, err
	}
	update, err := c.checkSpending(spending, owners, expect)
	if err != nil {
		return wire.Standing{}, err
	}
	if err := c.setBatch(ctx, actor, []counterUpdate{update}, expect); err != nil || postgres.Uncommitted(ctx) {
		return wire.Standing{}, err
	}
	standing, err := c.standing(ctx, update.subject, update.caller, update.rule.Name)
	if err != nil {
		return standing, err
	}
	return standing, c.Checkpoints.Save(ctx)
}

// SetCounters is [Control.SetCounter] for a list, of which one bad item sets
// nothing. After any other failure some may be set, and it is safe to repeat.
func (c *Control) SetCounters(ctx context.Context, actor model.Actor, list []CounterValue) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	updates, err := c.checkSpendings(ctx, list)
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

func (c *Control) checkSpendings(ctx context.Context, list []CounterValue) ([]counterUpdate, error) {
	list = slices.Clone(list)
	for i := range list {
		list[i].Counter = list[i].trimmed()
	}
	owners, err := c.ownersOf(ctx, list)
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	updates, seen := make([]counterUpdate, len(list)), make(map[Counter]int, len(list))
	for i := 0; i < len(list) && !problems.Full(); i++ {
		updates[i], err = c.checkSpending(list[i], owners, "")
		if err == nil {
			counter := updates[i].canonical()
			if first, twice := seen[counter]; twice {
				err = fmt.Errorf("is the same counter as counters[%d]; add the two up", first)
			}
			seen[counter] = i
		}
		problems.Add(model.ItemPath("counters", i), err)
	}
	return updates, problems.Err()
}

func (c *Control) checkSpending(spending CounterValue, owners counterOwners, expect Precondition) (u counterUpdate, err error) {
	u.CounterValue = spending
	if u.caller, err = model.ParseCaller(u.User, u.IP); err != nil {
		return u, err
	}
	scope, err := owners.scopeOf(u.Counter, expect)
	if err != nil {
		return u, err
	}
	if u.subject, err = c.subjectOf(scope); err != nil {
		return u, err
	}
	if u.rule, err = u.ruleIn(u.subject.Rules(c.Now())); err != nil {
		return u, err
	}
	return u, u.rule.CheckSettable(u.Used)
}

// setBatch commits the audit entries before it sets the counters, so that none is set
// without one. Redis is never called under the write lock, which revocations need.
func (c *Control) setBatch(ctx context.Context, actor model.Actor, updates []counterUpdate, expect Precondition) error {
	if err := c.readFormerValues(ctx, updates); err != nil {
		return err
	}
	if _, err := c.write(ctx, actor, func(d *draft) error { return d.recordCounters(ctx, updates, expect) }); err != nil {
		return err
	}
	return afterCommit(ctx, func(ctx context.Context) error {
		// What the log says is done even if the caller has left. The store bounds each call.
		return forEachUpdate(context.WithoutCancel(ctx), updates, func(ctx context.Context, u *counterUpdate) error {
			return c.Enforcer.Set(ctx, u.subject, u.caller, u.rule.Name, u.Used)
		})
	})
}

// readFormerValues first restores any quotas that Redis has lost, or a later restore
// would undo what is set.
func (c *Control) readFormerValues(ctx context.Context, updates []counterUpdate) error {
	accountIDs := make([]int64, len(updates))
	for i := range updates {
		accountIDs[i] = updates[i].subject.Scope().AccountID
	}
	if err := c.Checkpoints.RestoreAccounts(ctx, c.DB.Queries, accountIDs); err != nil {
		return err
	}
	return forEachUpdate(ctx, updates, func(ctx context.Context, u *counterUpdate) error {
		standing, err := c.standing(ctx, u.subject, u.caller, u.rule.Name)
		u.formerlyUsed = standing.Used
		return err
	})
}

// recordCounters checks each counter's account or plan again, since it was read before
// the lock was taken. An entry for a deleted account would never be erased.
func (d *draft) recordCounters(ctx context.Context, updates []counterUpdate, expect Precondition) error {
	names := make([]string, len(updates))
	for i := range updates {
		names[i] = updates[i].Account
	}
	accounts, err := d.tx.AccountsNamed(ctx, names)
	if err != nil {
		return err
	}
	owners := counterOwners{plans: d.plans, accounts: byFoldedName(accounts)}
	for i := range updates {
		u := &updates[i]
		scope, err := owners.scopeOf(Counter{Account: u.Account, Plan: u.Plan}, expect)
		if err != nil {
			return err
		}
		if scope.AccountID != u.subject.Scope().AccountID {
			return model.NewError(model.ErrConflict, fmt.Sprintf("the account %q has just been replaced; try again", u.Account))
		}
		used := model.FieldChange{Field: "used", From: model.FormatAmount(u.formerlyUsed), To: model.FormatAmount(u.Used)}
		d.recordOf(scope.AccountID, model.Update, model.KindCounter, u.String(), []model.FieldChange{used})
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

func (c *Control) standing(ctx context.Context, subject catalog.Subject, caller model.Caller, rule string) (wire.Standing, error) {
	standings, err := c.Enforcer.Standings(ctx, subject, caller)
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return standings[i], nil
	}
	return wire.Standing{}, err
}
