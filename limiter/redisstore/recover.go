package redisstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Each primary holds a seal: a key with the run id of the process that was last
// restored. Flushing removes it, and after a restart or a failover it names
// another process. One that expires only causes a needless restore.
const sealLifetime = 7 * 24 * time.Hour

type brokenSeal struct {
	*lane
	key, want string
	failures  int64
}

// MayHaveLost reports whether a primary that answers may have lost counters since
// [Store.Recover] last succeeded, for this store or any with its prefix.
func (s *Store) MayHaveLost(ctx context.Context) bool {
	return len(s.brokenSeals(ctx)) > 0
}

// Recover calls restore if [Store.MayHaveLost]. Unless that returns an error, it
// then counts as whole each primary that has neither failed nor lost more since.
// Callers in several processes should take turns.
func (s *Store) Recover(ctx context.Context, restore func(context.Context) error) (err error) {
	var restoring []brokenSeal
	for _, seal := range s.brokenSeals(ctx) {
		if failure := seal.write(ctx, "restoring", ""); failure != nil {
			err = errors.Join(err, failure)
		} else {
			restoring = append(restoring, seal)
		}
	}
	if len(restoring) == 0 {
		return err
	}
	if err := restore(ctx); err != nil {
		return err
	}
	for _, seal := range restoring {
		if seal.lane.failures.Load() == seal.failures {
			err = errors.Join(err, seal.write(ctx, seal.want, "XX"))
		}
	}
	return err
}

func (s *Store) brokenSeals(ctx context.Context) (broken []brokenSeal) {
	ctx, cancel := context.WithTimeout(ctx, s.dialTimeout())
	defer cancel()
	var mu sync.Mutex
	_ = s.askAll(ctx, func(l *lane) error { // what does not answer cannot be restored
		seal := brokenSeal{lane: l, key: s.sealOf(l), failures: l.failures.Load()}
		// Without the right to INFO, only a server that comes back empty is noticed.
		seal.want = "run " + l.client.InfoMap(ctx, "server").Item("Server", "run_id")
		if has, err := l.client.Get(ctx, seal.key).Result(); errors.Is(err, redis.Nil) || (err == nil && has != seal.want) {
			mu.Lock()
			defer mu.Unlock()
			broken = append(broken, seal)
		}
		return nil
	})
	return broken
}

// sealOf returns the first of the seals' names that a primary holds.
func (s *Store) sealOf(l *lane) string {
	const enough = 20 * slotCount // to meet any one slot, unless the lane has just lost its last
	var name []byte
	for n := range enough {
		name = fmt.Appendf(name[:0], "{seal:%d}", n)
		if owner, _ := s.servers.route(name); owner == l {
			break
		}
	}
	return s.prefix + string(name)
}

func (b *brokenSeal) write(ctx context.Context, value, mode string) error {
	ctx, cancel := context.WithTimeout(ctx, b.store.dialTimeout())
	defer cancel()
	err := b.client.SetArgs(ctx, b.key, value, redis.SetArgs{Mode: mode, TTL: sealLifetime}).Err()
	if err == nil || errors.Is(err, redis.Nil) {
		return nil
	}
	return b.describe(err)
}
