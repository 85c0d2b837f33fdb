package testenv

import (
	"log/slog"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/embedded"
)

// Redis is a server that belongs to one test.
type Redis struct {
	URL string
	// Client lets a test inspect the server directly and inject faults.
	Client *redis.Client

	folder string
	server *embedded.Server
}

// StartRedis starts a Redis that stops with the test.
func StartRedis(tb testing.TB) *Redis {
	tb.Helper()
	r := &Redis{folder: Folder(tb)}
	r.Start(tb)
	options, err := redis.ParseURL(r.URL)
	require.NoError(tb, err)
	r.Client = redis.NewClient(options)
	tb.Cleanup(func() {
		_ = r.Client.Close()
		r.Stop()
	})
	return r
}

// Start starts a stopped server again, with its data and URL.
func (r *Redis) Start(tb testing.TB) {
	tb.Helper()
	server, err := embedded.StartRedis(tb.Context(), r.folder, slog.Default())
	require.NoError(tb, err)
	r.server, r.URL = server, server.URL
}

// Stop shuts the server down.
func (r *Redis) Stop() {
	r.server.Stop()
}

// Socket returns the path that the server listens on.
func (r *Redis) Socket() string {
	return r.Client.Options().Addr
}
