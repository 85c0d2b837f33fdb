// Package catalog keeps every plan, account, key hash, network and token in memory, so that no check queries
// Postgres. Package enforce looks up a check's [Subject] here, and [Subject.Request] turns it into
// the request that goes to package limiter. [Catalog.Follow] keeps the copy current.
package catalog

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gaissmai/bart"
	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// pollInterval bounds the delay of a change whose notification was lost.
	pollInterval = 500 * time.Millisecond
	syncTimeout  = 2 * time.Minute
)

// Catalog is an instance's copy of the configuration. It is safe for concurrent use.
type Catalog struct {
	db  *postgres.DB
	now func() time.Time

	syncing  *semaphore.Weighted // a mutex whose wait can be cancelled
	revision int64
	syncedAt atomic.Pointer[time.Time]

	// endpoints holds the patterns of the setting "endpoints".
	endpoints atomic.Pointer[route.Index]
	access    atomic.Pointer[model.AccessSettings]

	mu sync.RWMutex
	index
}

// index holds the entries. A change replaces an entry and never modifies it, so a check can keep
// using one without a lock.
type index struct {
	plans                map[string]*plan // by folded name
	anonymous            *plan
	defaultPlan          *plan
	accounts             map[int64]*account
	accountsByName       map[string]*account
	accountsByExternalID map[string]*account
	networks             *bart.Table[network]
	moves                moveSchedule
	keys                 keyIndex
	tokens               map[model.Hash]*token
}

type token struct {
	model.Token
	actor model.Actor
}

// Load reads the whole catalog. The clock decides when an account is on its next plan.
func Load(ctx context.Context, db *postgres.DB, now func() time.Time) (*Catalog, error) {
	c := &Catalog{db: db, now: now, syncing: semaphore.NewWeighted(1), revision: -1}
	return c, c.Sync(ctx)
}

// Lag returns the age of the oldest write that the catalog may have missed.
func (c *Catalog) Lag() time.Duration {
	return time.Since(*c.syncedAt.Load())
}

// Sync loads every write that had committed when it was called.
func (c *Catalog) Sync(ctx context.Context) error {
	if err := c.syncing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.syncing.Release(1)
	began := time.Now()
	err := c.readChanges(ctx)
	if err == nil {
		c.syncedAt.Store(&began)
	}
	return err
}

func (c *Catalog) readChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()

	var keys []*key
	changes, err := c.db.ChangesSince(ctx, c.revision, func(stored *model.Key) { keys = append(keys, newKey(stored)) })
	if err != nil || changes == nil {
		return err
	}
	plans := make([]*plan, len(changes.Plans))
	for i, version := range changes.Plans {
		if plans[i], err = c.loadPlan(ctx, version); err != nil {
			return err
		}
	}
	if changes.Full || changes.Endpoints.Present {
		c.endpoints.Store(route.NewIndex(changes.Endpoints.Value))
	}
	c.access.Store(new(changes.Access))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apply(changes, plans, keys)
	c.revision = changes.Revision
	return nil
}

// Follow keeps the catalog up to date until ctx ends.
func (c *Catalog) Follow(ctx context.Context, log *slog.Logger) {
	notified := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() { c.listen(ctx, notified) })

	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-notified:
		case <-poll.C:
		}
		err := c.Sync(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("cannot read changes; checks use the last known configuration", "cause", err)
		} else if err == nil && failing {
			log.Info("reading changes again")
		}
		failing = err != nil
	}
}

func (c *Catalog) listen(ctx context.Context, notified chan<- struct{}) {
	periodic.Every(ctx, 2*pollInterval, func() {
		// If Listen fails, polling still finds the changes and logs the outage.
		_ = c.db.Listen(ctx, func() {
			select {
			case notified <- struct{}{}:
			default:
			}
		})
	})
}

func (x *index) apply(changes *postgres.Changes, plans []*plan, keys []*key) {
	if changes.Full {
		*x = index{
			plans:    map[string]*plan{},
			accounts: map[int64]*account{}, accountsByName: map[string]*account{}, accountsByExternalID: map[string]*account{},
			networks: new(bart.Table[network]),
			moves:    moveSchedule{times: map[int64]time.Time{}},
			keys:     newKeyIndex(len(keys)),
		}
	}
	for _, deleted := range changes.Deletions {
		delete(x.plans, deleted.Plan)
		x.removeAccount(deleted.AccountID)
		x.keys.remove(deleted.KeyID)
	}
	for _, p := range plans {
		x.plans[p.id] = p
	}
	x.anonymous, x.defaultPlan = nil, nil
	for _, p := range x.plans {
		if p.Anonymous {
			x.anonymous = p
		}
		if p.Default {
			x.defaultPlan = p
		}
	}
	x.putAccounts(changes.Accounts)
	x.moves.refresh()
	x.keys.put(keys)
	x.applyNetworks(changes)
	x.tokens = make(map[model.Hash]*token, len(changes.Tokens))
	for _, stored := range changes.Tokens {
		x.tokens[stored.Hash] = &token{stored, model.Actor{Name: "token " + stored.Name, Role: stored.Role}}
	}
}
