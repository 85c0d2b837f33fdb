package app

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

const redisStartTimeout = 5 * time.Second

func init() {
	logging.Disable() // go-redis would repeat, in its own format, failures that we report
}

func (s *Server) openPostgres(ctx context.Context) (*postgres.DB, error) {
	url := s.settings.DatabaseURL
	if url == "" {
		server, err := embedded.StartPostgres(ctx, filepath.Join(s.settings.DataDir, "postgres"), s.env.Log)
		if err != nil {
			return nil, err
		}
		s.onClose(server.Stop)
		url = server.URL
	}
	db, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	s.onClose(db.Close)
	return db, nil
}

// counters is the store of the counters, and what else it can be asked.
type counters struct {
	store  limiter.Store
	losses checkpoint.Store
	ping   func(context.Context) error
	// forget is nil for counters that end with the process.
	forget func(ctx context.Context, accounts ...string) error
}

func (s *Server) openCounters(ctx context.Context, installation postgres.Installation) (counters, error) {
	url := s.settings.RedisURL
	switch url {
	case "memory":
		return counters{memstore.New(), new(checkpoint.Memory), func(context.Context) error { return nil }, nil}, nil
	case "":
		server, err := embedded.StartRedis(ctx, filepath.Join(s.settings.DataDir, "redis"), s.env.Log)
		if err != nil {
			return counters{}, err
		}
		s.onClose(server.Stop)
		url = server.URL
	}
	store, err := redisstore.Open(url, redisstore.WithTimeout(s.settings.RedisTimeout), redisstore.WithObserver(s.metrics.ObserveRedisCall),
		redisstore.WithPrefix(installation.RedisPrefix), redisstore.WithCheckpointSource(installation.Incarnation))
	if err != nil {
		return counters{}, fmt.Errorf("--redis-url: %w", err)
	}
	s.onClose(func() { _ = store.Close() }) // nothing is left to lose
	s.metrics.WatchRedis(store)
	return counters{store, store, store.Ping, store.Forget}, s.inspect(ctx, store)
}

// inspect fails on what looks like a wrong URL, and warns of the rest.
func (s *Server) inspect(ctx context.Context, store *redisstore.Store) error {
	ctx, cancel := context.WithTimeout(ctx, redisStartTimeout)
	defer cancel()
	eviction := make(chan error, 1) // asked side by side, since a silent shard takes all the time
	go func() { eviction <- store.CheckEviction(ctx) }()
	if err := store.Ping(ctx); err != nil {
		if len(store.Servers()) == 1 { // a cluster that was reached has listed more
			return err
		}
		s.env.Log.Warn("a part of the Redis cluster is down", "cause", err)
	}
	if err := <-eviction; err != nil {
		s.env.Log.Warn("Redis may drop counters", "cause", err)
	}
	return nil
}
