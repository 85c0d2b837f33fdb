package harness

import (
	"testing"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// Stores is a database and a Redis that instances share. Both start much faster than the embedded
// servers.
type Stores struct {
	DatabaseURL string
	Redis       *testenv.Redis
}

// NewStores returns empty stores.
func NewStores(tb testing.TB) Stores {
	tb.Helper()
	return Stores{DatabaseURL: testenv.Database(tb), Redis: testenv.StartRedis(tb)}
}

// Serve is [Serve] on these stores.
func (s Stores) Serve(flags ...string) Command {
	return Serve(append([]string{"--database-url", s.DatabaseURL, "--redis-url", s.Redis.URL}, flags...)...)
}
