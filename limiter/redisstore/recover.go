package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Each primary holds a seal: a key with the run id of the process that was last
// restored. Flushing removes it, and after a restart or a failover it names
// another process. One that expires only causes a needless restore.
const sealLifetime = 7 * 24 * time.Hour

type seal struct {
	*lane
	key, want string
	broken    bool
	failures  int64 // of its lane, when it was read
}

// WithCheckpointSource names where [Store.Recover] restores from. Under a new name,
// such as that of a database brought back from a backup, a restore is due.
func WithCheckpointSource(name string) Option {
	return func(s *Store) { s.source = name }
}

// MayHaveLost reports whether a primary that answers may have lost counters since
// [Store.Recover] last succeeded, for this store or any with its prefix and source.
func (s *Store) MayHaveLost(ctx context.Context) bool {
	return slices.ContainsFunc(s.seals(ctx), func(read seal) bool { return read.broken })
}

// Recover calls restore if [Store.MayHaveLost]. Unless that returns an error, it
// then counts as whole each primary that has neither failed nor lost more since.
// Callers in several processes should take turns.
func (s *Store) Recover(ctx context.Context, restore func(context.Context) error) (err error) {
	var restoring []seal
	for _, seal := range s.seals(ctx) {
		if !seal.broken {
			continue
		}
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

// seals reads those of the primaries that answer.
func (s *Store) seals(ctx context.Context) (seals []seal) {
	ctx, cancel := context.WithTimeout(ctx, s.dialTimeout())
	defer cancel()
	var mu sync.Mutex
	_ = s.askAll(ctx, func(l *lane) error {
		if down := l.queue.refusal(); down != nil {
			return down
		}
		seal := seal{lane: l, key: s.sealOf(l), failures: l.failures.Load()}
		// Without the right to INFO, only a server that comes back empty is noticed.
		seal.want = "run " + l.client.InfoMap(ctx, "server").Item("Server", "run_id")
		if has, err := l.client.Get(ctx, seal.key).Result(); err == nil || errors.Is(err, redis.Nil) {
			seal.broken = has != seal.want
			mu.Lock()
			defer mu.Unlock()
			seals = append(seals, seal)
		}
		return nil
	})
	return seals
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
	return s.prefix + string(name) + s.source
}

func (s *seal) write(ctx context.Context, value, mode string) error {
	ctx, cancel := context.WithTimeout(ctx, s.store.dialTimeout())
	defer cancel()
	err := s.client.SetArgs(ctx, s.key, value, redis.SetArgs{Mode: mode, TTL: sealLifetime}).Err()
	if err == nil || errors.Is(err, redis.Nil) {
		return nil
	}
	return s.describe(err)
}
