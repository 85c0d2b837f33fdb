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
	logging.Disable() // go-redis would log failures that the server already reports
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

// counterStore is the limiter's store, Redis or memory, with the other operations that the server needs from it.
type counterStore struct {
	store        limiter.Store
	lossDetector checkpoint.Store
	ping         func(context.Context) error
	// forget deletes accounts' counters. It is nil for the memory store, whose counters end with the process.
	forget func(ctx context.Context, accounts ...string) error
}

func (s *Server) openCounterStore(ctx context.Context, installation postgres.Installation) (counterStore, error) {
	url := s.settings.RedisURL
	switch url {
	case "memory":
		return counterStore{store: memstore.New(), lossDetector: new(checkpoint.Memory), ping: func(context.Context) error { return nil }}, nil
	case "":
		server, err := embedded.StartRedis(ctx, filepath.Join(s.settings.DataDir, "redis"), s.env.Log)
		if err != nil {
			return counterStore{}, err
		}
		s.onClose(server.Stop)
		url = server.URL
	}
	store, err := redisstore.Open(url, redisstore.WithTimeout(s.settings.RedisTimeout), redisstore.WithObserver(s.metrics.ObserveRedisCall),
		redisstore.WithPrefix(installation.RedisPrefix), redisstore.WithCheckpointSource(installation.Incarnation))
	if err != nil {
		return counterStore{}, fmt.Errorf("--redis-url: %w", err)
	}
	s.onClose(func() { _ = store.Close() }) // everything has been flushed by then
	s.metrics.WatchRedis(store)
	return counterStore{store: store, lossDetector: store, ping: store.Ping, forget: store.Forget}, s.verifyRedis(ctx, store)
}

// verifyRedis fails if no server answers, which suggests a wrong URL. It logs other problems as warnings.
func (s *Server) verifyRedis(ctx context.Context, store *redisstore.Store) error {
	ctx, cancel := context.WithTimeout(ctx, redisStartTimeout)
	defer cancel()
	eviction := make(chan error, 1) // checked concurrently, because an unresponsive shard uses up the timeout
	go func() { eviction <- store.CheckEviction(ctx) }()
	if err := store.Ping(ctx); err != nil {
		if len(store.Servers()) == 1 { // a cluster that answered would have listed more servers
			return err
		}
		s.env.Log.Warn("a part of the Redis cluster is down", "cause", err)
	}
	if err := <-eviction; err != nil {
		s.env.Log.Warn("Redis may drop counters", "cause", err)
	}
	return nil
}
