package redisstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quotaline/quotaline/limiter/internal/timing"
)

const (
	slotCount = 16384
	// The slots are read again within quickRefresh of a failure, and otherwise every slowRefresh.
	quickRefresh = 250 * time.Millisecond
	slowRefresh  = 10 * time.Second
)

// slotOf returns the cluster slot of a name that starts with its hash tag: the
// CRC-16/XMODEM of the text between the braces.
func slotOf(name []byte) uint16 {
	const polynomial = 0x1021
	var crc uint16
	for _, char := range name[1:bytes.IndexByte(name, '}')] {
		crc ^= uint16(char) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*polynomial
		}
	}
	return crc % slotCount
}

// watchSlots keeps the slots up to date. Redirects are not enough, because a
// primary that has died sends none.
func (c *cluster) watchSlots(ctx context.Context) {
	var (
		refreshedAt  time.Time
		seenFailures int64
	)
	for ctx.Err() == nil {
		var failures int64
		for _, sh := range c.allShards() {
			failures += sh.failures.Load()
		}
		if (failures != seenFailures || time.Since(refreshedAt) > slowRefresh) && c.refresh(ctx) == nil {
			refreshedAt = time.Now()
			seenFailures = failures
		}
		_ = timing.Sleep(ctx, quickRefresh)
	}
}

func (c *cluster) discover(ctx context.Context) error {
	if c.slotsKnown.Load() {
		return nil
	}
	return c.refresh(ctx)
}

func (c *cluster) refresh(ctx context.Context) error {
	c.refreshMu.Lock()
	defer c.refreshMu.Unlock()
	slots, reporter, err := c.fetchSlots(ctx, c.primaries())
	if err != nil { // The seeds' host names may resolve to new addresses.
		var seeds []*shard
		for _, seed := range c.seeds {
			seeds = append(seeds, c.shardAt(seed))
		}
		slots, reporter, err = c.fetchSlots(ctx, seeds)
		if err != nil {
			return err
		}
	}
	for _, slotRange := range slots {
		owner := c.shardAt(withHost(slotRange.Nodes[0].Addr, reporter))
		for slot := slotRange.Start; slot <= slotRange.End && owner != nil; slot++ {
			c.owners[slot].Store(owner)
		}
	}
	c.slotsKnown.Store(true)
	c.closeUnused(c.primaries())
	return nil
}

// fetchSlots returns the first answer, so that an unresponsive server causes no delay.
func (c *cluster) fetchSlots(ctx context.Context, shards []*shard) (_ []redis.ClusterSlot, reporter string, err error) {
	if slices.Contains(shards, nil) {
		return nil, "", errClosed
	}
	type answer struct {
		*redis.ClusterSlotsCmd
		from *shard
	}
	answers := make(chan answer, len(shards))
	for _, sh := range shards {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, c.store.dialTimeout())
			defer cancel()
			answers <- answer{sh.client.ClusterSlots(ctx), sh} //nolint:staticcheck // every supported server answers it, with the serving primary first
		}()
	}
	for range shards {
		a := <-answers
		if a.Err() == nil && len(a.Val()) > 0 {
			return a.Val(), a.from.name, nil
		}
		err = a.from.wrapError(cmp.Or(a.Err(), errors.New("the cluster has no slots")))
	}
	return nil, "", err
}

// closeUnused closes the shards that no check has been routed to for two refreshes.
func (c *cluster) closeUnused(inUse []*shard) {
	for _, sh := range c.allShards() {
		if !slices.Contains(inUse, sh) && sh.unused.Swap(true) {
			c.mu.Lock()
			delete(c.shards, sh.name)
			c.mu.Unlock()
			_ = sh.close() // The shard is no longer needed, so an error does not matter.
		}
	}
}
