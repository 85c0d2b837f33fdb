package app

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/quotaline/quotaline/internal/embedded"
	"github.com/quotaline/quotaline/internal/postgres"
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

// openStore returns the store of the counters, and a way to ask if it is up.
func (s *Server) openStore(ctx context.Context, prefix string) (limiter.Store, func(context.Context) error, error) {
	url := s.settings.RedisURL
	switch url {
	case "memory":
		return memstore.New(), func(context.Context) error { return nil }, nil
	case "":
		server, err := embedded.StartRedis(ctx, filepath.Join(s.settings.DataDir, "redis"), s.env.Log)
		if err != nil {
			return nil, nil, err
		}
		s.onClose(server.Stop)
		url = server.URL
	}
	store, err := redisstore.Open(url, redisstore.WithTimeout(s.settings.RedisTimeout), redisstore.WithPrefix(prefix))
	if err != nil {
		return nil, nil, fmt.Errorf("--redis-url: %w", err)
	}
	s.onClose(func() { _ = store.Close() }) // nothing is left to lose
	ctx, cancel := context.WithTimeout(ctx, redisStartTimeout)
	defer cancel()
	return store, store.Ping, store.Ping(ctx)
}
