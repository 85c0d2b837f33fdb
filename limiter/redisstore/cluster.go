package redisstore

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// migrationRetryDelay is the wait before retrying a call whose keys are being migrated.
const migrationRetryDelay = 5 * time.Millisecond

// cluster routes by slot. go-redis's own cluster client would send a script again
// after a lost reply, and make every shard wait for the slowest.
type cluster struct {
	store      *Store
	seeds      []string
	settings   redis.Options
	owners     [slotCount]atomic.Pointer[shard]
	slotsKnown atomic.Bool // Until the slots are known, calls go to the first seed, which redirects them.

	mu     sync.Mutex
	shards map[string]*shard // by address; nil once closed

	refreshMu sync.Mutex
	stop      context.CancelFunc
	watcher   sync.WaitGroup
}

func newCluster(store *Store, seeds []string, settings redis.Options) *cluster {
	ctx, stop := context.WithCancel(context.Background())
	c := &cluster{store: store, seeds: seeds, settings: settings, shards: map[string]*shard{}, stop: stop}
	first := c.shardAt(seeds[0])
	for slot := range c.owners {
		c.owners[slot].Store(first)
	}
	c.watcher.Go(func() { c.watchSlots(ctx) })
	return c
}

func (c *cluster) route(record []byte) (*shard, uint16) {
	slot := slotOf(record)
	return c.owners[slot].Load(), slot
}

func (c *cluster) primaries() (owners []*shard) {
	var last *shard
	for slot := range c.owners {
		if owner := c.owners[slot].Load(); owner != last && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		} else {
			last = owner
		}
	}
	return owners
}

// shardAt returns the shard at an address, creating it if needed, or nil once the cluster is closed.
func (c *cluster) shardAt(address string) *shard {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shards != nil && c.shards[address] == nil {
		settings := c.settings
		settings.Addr = address
		settings.TLSConfig = c.tlsFor(address)
		c.shards[address] = newShard(c.store, address, c.store.newClient(settings), c)
	}
	sh := c.shards[address]
	if sh != nil {
		sh.unused.Store(false)
	}
	return sh
}

func (c *cluster) allShards() []*shard {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.shards))
}

func (c *cluster) close() (err error) {
	c.stop()
	c.watcher.Wait()
	c.mu.Lock()
	shards := c.shards
	c.shards = nil
	c.mu.Unlock()
	for _, sh := range shards {
		err = errors.Join(err, sh.close())
	}
	return err
}

// redirect requeues a batch's waiters if the reply says that their slot has moved or is
// migrating, in which case nothing was charged. It reports whether the reply said so.
func (c *cluster) redirect(from *shard, b *batch, reply error) bool {
	to, asking, pause := from, b.asking, time.Duration(0)
	if address, moved := redis.IsMovedError(reply); moved {
		to, asking = c.shardAt(withHost(address, from.name)), false
		if to != nil {
			c.owners[b.slot].Store(to)
		}
	} else if address, ask := redis.IsAskError(reply); ask {
		to, asking = c.shardAt(withHost(address, from.name)), true
	} else if redis.IsTryAgainError(reply) {
		pause = migrationRetryDelay
	} else {
		return false
	}

	for _, w := range b.waiters {
		if w.redirectedAt.IsZero() {
			w.redirectedAt = time.Now()
		}
		w.asking = asking
		if to == nil || time.Since(w.redirectedAt) > c.store.timeout-pause {
			from.failures.Add(1)
			w.done <- notApplied(from.wrapError(reply))
		} else {
			time.AfterFunc(pause, func() { to.queue.push(w) })
		}
	}
	return true
}

// withHost fills in an address's missing host with the host of the server that reported it.
func withHost(address, reporter string) string {
	colon := strings.LastIndexByte(address, ':')
	host := strings.Trim(address[:max(colon, 0)], "[]")
	if host == "" || host == "?" {
		host = hostOf(reporter)
	}
	return net.JoinHostPort(host, address[colon+1:])
}
