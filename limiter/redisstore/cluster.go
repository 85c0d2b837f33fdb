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

// movePause is the wait before asking again for keys that are on their way.
const movePause = 5 * time.Millisecond

// cluster routes by slot. go-redis's own cluster client would send a script again
// after a lost reply, and make every shard wait for the slowest.
type cluster struct {
	store    *Store
	seeds    []string
	settings redis.Options
	owners   [slotCount]atomic.Pointer[lane]
	known    atomic.Bool // until then, the first seed is asked, and redirects

	mu    sync.Mutex
	lanes map[string]*lane // by address; nil once closed

	refreshing sync.Mutex
	stop       context.CancelFunc
	following  sync.WaitGroup
}

func newCluster(store *Store, seeds []string, settings redis.Options) *cluster {
	ctx, stop := context.WithCancel(context.Background())
	c := &cluster{store: store, seeds: seeds, settings: settings, lanes: map[string]*lane{}, stop: stop}
	first := c.laneAt(seeds[0])
	for slot := range c.owners {
		c.owners[slot].Store(first)
	}
	c.following.Go(func() { c.follow(ctx) })
	return c
}

func (c *cluster) route(record []byte) (*lane, uint16) {
	slot := slotOf(record)
	return c.owners[slot].Load(), slot
}

func (c *cluster) primaries() (owners []*lane) {
	var last *lane
	for slot := range c.owners {
		if owner := c.owners[slot].Load(); owner != last && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		} else {
			last = owner
		}
	}
	return owners
}

// laneAt returns nil once the cluster is closed.
func (c *cluster) laneAt(address string) *lane {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes != nil && c.lanes[address] == nil {
		settings := c.settings
		settings.Addr, settings.TLSConfig = address, c.tlsFor(address)
		c.lanes[address] = newLane(c.store, address, c.store.newClient(settings), c)
	}
	l := c.lanes[address]
	if l != nil {
		l.idle.Store(false)
	}
	return l
}

func (c *cluster) allLanes() []*lane {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.lanes))
}

func (c *cluster) close() (err error) {
	c.stop()
	c.following.Wait()
	c.mu.Lock()
	lanes := c.lanes
	c.lanes = nil
	c.mu.Unlock()
	for _, l := range lanes {
		err = errors.Join(err, l.close())
	}
	return err
}

// redirect sends a batch's waiters on if its slot is elsewhere or moving, which
// means that nothing was charged. It reports whether it did.
func (c *cluster) redirect(from *lane, b *batch, reply error) bool {
	to, asking, pause := from, b.asking, time.Duration(0)
	if address, moved := redis.IsMovedError(reply); moved {
		if to, asking = c.laneAt(complete(address, from.name)), false; to != nil {
			c.owners[b.slot].Store(to)
		}
	} else if address, ask := redis.IsAskError(reply); ask {
		to, asking = c.laneAt(complete(address, from.name)), true
	} else if redis.IsTryAgainError(reply) {
		pause = movePause
	} else {
		return false
	}

	for _, w := range b.waiters {
		if w.redirected.IsZero() {
			w.redirected = time.Now()
		}
		if w.asking = asking; to == nil || time.Since(w.redirected) > c.store.timeout-pause {
			from.failures.Add(1)
			w.done <- notApplied(from.describe(reply))
		} else {
			time.AfterFunc(pause, func() { to.queue.push(w) })
		}
	}
	return true
}

// complete gives an address without a host that of the server which named it.
func complete(address, teller string) string {
	colon := strings.LastIndexByte(address, ':')
	host := strings.Trim(address[:max(colon, 0)], "[]")
	if host == "" || host == "?" {
		host = hostOf(teller)
	}
	return net.JoinHostPort(host, address[colon+1:])
}
