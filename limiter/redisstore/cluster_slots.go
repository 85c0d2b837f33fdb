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
	// The slots are read again this soon after a failure, and otherwise this seldom.
	quickRefresh = 250 * time.Millisecond
	slowRefresh  = 10 * time.Second
)

// slotOf returns the cluster slot of a name that starts with its hash tag: the
// CRC-16/XMODEM of what stands between the braces.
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

// follow keeps the slots up to date. Redirects alone would not lead away from a
// primary that has died.
func (c *cluster) follow(ctx context.Context) {
	var (
		refreshed time.Time
		seen      int64
	)
	for ; ctx.Err() == nil; _ = timing.Sleep(ctx, quickRefresh) {
		var failures int64
		for _, l := range c.allLanes() {
			failures += l.failures.Load()
		}
		if (failures != seen || time.Since(refreshed) > slowRefresh) && c.refresh(ctx) == nil {
			refreshed, seen = time.Now(), failures
		}
	}
}

func (c *cluster) discover(ctx context.Context) error {
	if c.known.Load() {
		return nil
	}
	return c.refresh(ctx)
}

func (c *cluster) refresh(ctx context.Context) error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	slots, teller, err := c.askForSlots(ctx, c.primaries())
	if err != nil { // the seeds' names may lead to new addresses
		var seeds []*lane
		for _, seed := range c.seeds {
			seeds = append(seeds, c.laneAt(seed))
		}
		if slots, teller, err = c.askForSlots(ctx, seeds); err != nil {
			return err
		}
	}
	for _, stretch := range slots {
		owner := c.laneAt(complete(stretch.Nodes[0].Addr, teller))
		for slot := stretch.Start; slot <= stretch.End && owner != nil; slot++ {
			c.owners[slot].Store(owner)
		}
	}
	c.known.Store(true)
	c.retire(c.primaries())
	return nil
}

// askForSlots returns the first answer, so that no silent server holds it up.
func (c *cluster) askForSlots(ctx context.Context, lanes []*lane) (_ []redis.ClusterSlot, teller string, err error) {
	if slices.Contains(lanes, nil) {
		return nil, "", errClosed
	}
	type answer struct {
		*redis.ClusterSlotsCmd
		from *lane
	}
	answers := make(chan answer, len(lanes))
	for _, l := range lanes {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, c.store.dialTimeout())
			defer cancel()
			answers <- answer{l.client.ClusterSlots(ctx), l} //nolint:staticcheck // every supported server answers it, with the serving primary first
		}()
	}
	for range lanes {
		a := <-answers
		if a.Err() == nil && len(a.Val()) > 0 {
			return a.Val(), a.from.name, nil
		}
		err = a.from.describe(cmp.Or(a.Err(), errors.New("the cluster has no slots")))
	}
	return nil, "", err
}

// retire closes the lanes that no check has been routed to for two refreshes.
func (c *cluster) retire(inUse []*lane) {
	for _, l := range c.allLanes() {
		if !slices.Contains(inUse, l) && l.idle.Swap(true) {
			c.mu.Lock()
			delete(c.lanes, l.name)
			c.mu.Unlock()
			_ = l.close() // nothing is left to lose
		}
	}
}
