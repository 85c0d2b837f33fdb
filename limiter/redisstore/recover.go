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

const (
	// markerTTL is how long a restore marker outlives the last store that reads it.
	markerTTL = 7 * 24 * time.Hour
	// markerRenewal keeps a marker from expiring while it is in use, which would look like a loss.
	markerRenewal = time.Hour
)

// restoreMarker is a key on each primary that stores the run_id of the Redis process that
// was last restored. Flushing Redis removes the key, and a restart or a failover changes
// the run_id. In either case counters may have been lost.
type restoreMarker struct {
	shard          *shard
	key, want      string
	needsRestore   bool
	failuresAtRead int64 // the shard's failures when the marker was read
}

// WithCheckpointSource names where [Store.Recover] restores from. A new name, such as
// that of a database recovered from a backup, causes a restore.
func WithCheckpointSource(name string) Option {
	return func(s *Store) { s.source = name }
}

// MayHaveLost reports whether a primary that answers may have lost counters since
// [Store.Recover] last succeeded, for this store or any with its prefix and source.
func (s *Store) MayHaveLost(ctx context.Context) bool {
	return slices.ContainsFunc(s.readMarkers(ctx), func(m restoreMarker) bool { return m.needsRestore })
}

// Recover calls restore if [Store.MayHaveLost]. If restore succeeds, Recover marks
// each primary as restored, unless that primary failed or lost data again meanwhile.
// Callers in several processes should take turns.
func (s *Store) Recover(ctx context.Context, restore func(context.Context) error) (err error) {
	var restoring []restoreMarker
	for _, marker := range s.readMarkers(ctx) {
		if !marker.needsRestore {
			continue
		}
		if failure := marker.write(ctx, "restoring", ""); failure != nil {
			err = errors.Join(err, failure)
		} else {
			restoring = append(restoring, marker)
		}
	}
	if len(restoring) == 0 {
		return err
	}
	if err := restore(ctx); err != nil {
		return err
	}
	for _, marker := range restoring {
		if marker.shard.failures.Load() == marker.failuresAtRead {
			err = errors.Join(err, marker.write(ctx, marker.want, "XX"))
		}
	}
	return err
}

// readMarkers reads the restore marker of each primary that answers.
func (s *Store) readMarkers(ctx context.Context) (markers []restoreMarker) {
	ctx, cancel := context.WithTimeout(ctx, s.dialTimeout())
	defer cancel()
	var mu sync.Mutex
	_ = s.forEachPrimary(ctx, func(sh *shard) error {
		if down := sh.queue.downError(); down != nil {
			return down
		}
		marker := restoreMarker{shard: sh, key: s.markerKey(sh), failuresAtRead: sh.failures.Load()}
		// Without permission for INFO, a restart is noticed only if the server comes back empty.
		marker.want = "run " + sh.client.InfoMap(ctx, "server").Item("Server", "run_id")
		if stored, err := sh.client.Get(ctx, marker.key).Result(); err == nil || errors.Is(err, redis.Nil) {
			marker.needsRestore = stored != marker.want
			marker.renew(ctx)
			mu.Lock()
			defer mu.Unlock()
			markers = append(markers, marker)
		}
		return nil
	})
	return markers
}

// markerKey returns the first name in a fixed series that hashes to one of the shard's slots.
func (s *Store) markerKey(sh *shard) string {
	const maxAttempts = 20 * slotCount // This reaches every slot, and ends the search if the shard has none.
	var name []byte
	for n := range maxAttempts {
		name = fmt.Appendf(name[:0], "{seal:%d}", n)
		if owner, _ := s.servers.route(name); owner == sh {
			break
		}
	}
	return s.prefix + string(name) + s.source
}

func (m *restoreMarker) renew(ctx context.Context) {
	now := time.Now()
	if !m.needsRestore && now.Sub(time.Unix(m.shard.markerRenewedAt.Load(), 0)) > markerRenewal {
		m.shard.markerRenewedAt.Store(now.Unix())
		m.shard.client.Expire(ctx, m.key, markerTTL) // Many more renewals would have to fail before it expires.
	}
}

func (m *restoreMarker) write(ctx context.Context, value, mode string) error {
	ctx, cancel := context.WithTimeout(ctx, m.shard.store.dialTimeout())
	defer cancel()
	err := m.shard.client.SetArgs(ctx, m.key, value, redis.SetArgs{Mode: mode, TTL: markerTTL}).Err()
	if err == nil || errors.Is(err, redis.Nil) {
		return nil
	}
	return m.shard.wrapError(err)
}
