package redisstore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Server is a primary as the store last knew it.
type Server struct {
	// Name is its address, or its master name if it is found through Sentinels.
	Name string
	// Waiting is the number of operations in its queue.
	Waiting int
	// Down is set while the server counts as down, and its checks fail without being sent.
	Down error
}

// Servers lists the primaries without contacting them.
func (s *Store) Servers() (servers []Server) {
	for _, sh := range s.servers.primaries() {
		servers = append(servers, Server{Name: sh.name, Waiting: sh.queue.len(), Down: sh.queue.downError()})
	}
	return servers
}

// Ping reports whether every primary answers and can run the store's script. If
// the URL has the wrong scheme for the server, the error suggests the right URL.
func (s *Store) Ping(ctx context.Context) error {
	return s.forEachPrimary(ctx, func(sh *shard) error { return sh.ping(ctx) })
}

// CheckEviction returns an error for each primary whose maxmemory-policy lets it
// drop counters, which then start from zero. It skips a primary that hides its policy.
func (s *Store) CheckEviction(ctx context.Context) error {
	return s.forEachPrimary(ctx, func(sh *shard) error {
		policy := sh.client.InfoMap(ctx, "memory").Item("Memory", "maxmemory_policy")
		if policy == "" || policy == "noeviction" {
			return nil
		}
		return sh.wrapError(fmt.Errorf("its maxmemory-policy is %s; set it to noeviction", policy))
	})
}

// forEachPrimary calls ask for all the primaries concurrently, and joins the errors.
func (s *Store) forEachPrimary(ctx context.Context, ask func(*shard) error) error {
	if err := s.servers.discover(ctx); err != nil {
		return err
	}
	var asking sync.WaitGroup
	shards := s.servers.primaries()
	errs := make([]error, len(shards))
	for i, sh := range shards {
		asking.Go(func() { errs[i] = ask(sh) })
	}
	asking.Wait()
	return errors.Join(errs...)
}

// emptyBatch is the script's argument for no operations. Its reply is only the time.
var emptyBatch = (&batch{replyValues: 1}).appendMainArgument(nil)

// probe runs the script with no operations. Like a check, that fails on a replica
// and on a server that is loading or out of memory. It names a key that the server
// holds, since serverless Redis refuses a script without keys.
func (sh *shard) probe(ctx context.Context, otherKeys ...string) error {
	keys := append([]string{sh.store.markerKey(sh)}, otherKeys...)
	err := script.Run(ctx, sh.client, keys, emptyBatch).Err()
	switch {
	case err == nil, isRedirect(err): // A server that redirects is up.
		return nil
	case redis.HasErrorPrefix(err, "Error compiling script"):
		err = fmt.Errorf("version 7.0 or later is needed: %w", err)
	}
	return sh.wrapError(err)
}

// ping is [shard.probe] with a key from a second slot, unless the URL names a cluster.
// Concurrent checks share one script, which a server in cluster mode would refuse.
func (sh *shard) ping(ctx context.Context) error {
	if sh.cluster != nil {
		return sh.probe(ctx)
	}
	return sh.probe(ctx, sh.store.prefix+"{probe}")
}

func isRedirect(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, ask := redis.IsAskError(err)
	return moved || ask
}
