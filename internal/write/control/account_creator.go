package control

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	// creationTimeout bounds a check's wait for its account, and a write's wait for Postgres.
	creationTimeout = 3 * time.Second
	// pauseFactor is the ratio of the pause after a write to the time that it took. That time includes the
	// wait for other instances' writes, so a fleet slows down as the lock gets busy.
	pauseFactor      = 4
	maxCreationPause = time.Second
	// maxWaitingIDs is the size at which a batch rejects further callers.
	maxWaitingIDs = 1000
)

var (
	checkActor        = model.Actor{Name: "a check", Role: model.RoleAdmin}
	errTooManyWaiting = errors.New("too many accounts are waiting to be created")
)

// AccountCreator creates the accounts of checks whose external ID is unknown. It writes them one batch
// at a time and pauses between batches, so that a flood of new IDs cannot hold up other writes.
type AccountCreator struct {
	control *Control
	wake    chan struct{}

	mu sync.Mutex
	// next is the batch that IDs are added to. During the pause after a failure it is already marked as
	// failed, so that checks do not pile up while Postgres is unresponsive.
	next *creationBatch
}

// creationBatch holds the IDs of one write. Its err is set before done is closed.
type creationBatch struct {
	ids  map[string]bool
	done chan struct{}
	err  error
}

func newCreationBatch() *creationBatch {
	return &creationBatch{ids: map[string]bool{}, done: make(chan struct{})}
}

// NewAccountCreator returns a creator, which works while [AccountCreator.Run] runs.
func NewAccountCreator(control *Control) *AccountCreator {
	return &AccountCreator{control: control, wake: make(chan struct{}, 1), next: newCreationBatch()}
}

// Create gives each ID that lacks an account one on the default plan, if there is such a plan. It returns
// once this instance's catalog has them, or fails within a few seconds.
func (c *AccountCreator) Create(ctx context.Context, externalIDs ...string) error {
	batch, err := c.enqueue(externalIDs)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, creationTimeout)
	defer cancel()
	select {
	case <-batch.done:
		return batch.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *AccountCreator) enqueue(ids []string) (*creationBatch, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.next.ids) >= maxWaitingIDs {
		return nil, errTooManyWaiting
	}
	for _, id := range ids {
		c.next.ids[id] = true
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return c.next, nil
}

// takeNext returns the next batch, and starts an empty one.
func (c *AccountCreator) takeNext() *creationBatch {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.next
	c.next = newCreationBatch()
	return taken
}

func (c *AccountCreator) failNext(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next.err = err
	close(c.next.done)
}

// Run performs the writes until ctx ends.
func (c *AccountCreator) Run(ctx context.Context) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		batch, began := c.takeNext(), time.Now()
		if len(batch.ids) == 0 {
			continue
		}
		batch.err = c.control.createForExternalIDs(ctx, slices.Sorted(maps.Keys(batch.ids)))
		close(batch.done)
		if batch.err == nil {
			pause(ctx, min(pauseFactor*time.Since(began), maxCreationPause))
		} else {
			if !failing && ctx.Err() == nil {
				c.control.Log.Error("cannot create accounts for unknown external ids; their checks get 503", "cause", batch.err)
			}
			c.failNext(batch.err)
			pause(ctx, maxCreationPause)
			c.takeNext() // Discard the failed batch.
		}
		failing = batch.err != nil
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// createForExternalIDs skips the IDs that have an account, which another instance may have just created.
func (c *Control) createForExternalIDs(ctx context.Context, ids []string) error {
	ctx, cancel := context.WithTimeout(ctx, creationTimeout)
	defer cancel()
	if err := c.Catalog.Sync(ctx); err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		subject, _ := c.Catalog.ByExternalID(id)
		return !subject.IsNew()
	})
	if len(ids) == 0 {
		return nil
	}
	_, err := c.commit(ctx, checkActor, func(cs *changeSet) error { return cs.addAccountsFor(ctx, ids) })
	return err
}

func (cs *changeSet) addAccountsFor(ctx context.Context, externalIDs []string) error {
	plan := planNameWhere(cs.plans, isDefault)
	existing, err := cs.tx.AccountsWithExternalIDs(ctx, externalIDs)
	if err != nil || plan == "" {
		return err
	}
	for _, id := range externalIDs {
		if slices.ContainsFunc(existing, func(a model.Account) bool { return a.ExternalID == id }) {
			continue
		}
		change := model.AccountChange{Name: randomAccountName(), Plan: model.Present(plan), ExternalID: model.Present(id)}
		if _, err := cs.putAccount(model.Account{CreatedBy: model.CreatedByCheck}, change, nil, ""); err != nil {
			return err
		}
	}
	return nil
}

// randomAccountName has 70 random bits, so a collision is practically impossible.
func randomAccountName() string {
	return model.GeneratedNamePrefix + strings.ToLower(rand.Text()[:14])
}
