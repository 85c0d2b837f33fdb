// Package apptest runs complete instances inside a test, on a real Postgres and Redis and a fake
// clock. A package that uses it must call [testenv.Main] from its TestMain.
package apptest

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/quotaline/quotaline/internal/app"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// Token is every instance's --admin-token.
const Token = "the-admin-token-of-tests"

// Instance is a running server.
type Instance struct {
	URL string
	// CheckPortURL is empty without a check port. If it is set, [Instance.Do] sends checks to it.
	CheckPortURL string

	Config app.Config
	// SlowQuery is [app.Environment.SlowQuery]. It is an hour unless set, so that a busy machine cannot make a page reuse a result.
	SlowQuery time.Duration

	Clock *testenv.Clock
	Redis *testenv.Redis
	// Mail is nil without [WithMail], and Provider without [WithSSO].
	Mail     *mailtest.Server
	Provider *mockoidc.MockOIDC
	// Out holds what the instance has printed, and Log what it has logged.
	Out, Log *Buffer
	// Stop shuts the instance down. It is also called when the test ends.
	Stop func()

	server *app.Server
	tb     testing.TB
}

// Option changes an instance before it starts.
type Option func(*Instance)

// WithCheckPort opens a check port.
func WithCheckPort(i *Instance) {
	i.Config.CheckListen = "127.0.0.1:0"
}

// Defaults are the options that [Start] applies before a test's own.
var Defaults []Option

// Start starts an instance on new servers, on Tuesday 10 March 2026 at noon UTC,
// and applies a config file if one is given.
func Start(tb testing.TB, configFile string, options ...Option) *Instance {
	tb.Helper()
	first := &Instance{Clock: testenv.NewClock("2026-03-10T12:00:00Z"), Redis: testenv.StartRedis(tb), tb: tb}
	first.Config = app.Config{
		Listen: "127.0.0.1:0", DatabaseURL: migratedDatabase(tb), RedisURL: first.Redis.URL,
		RedisTimeout: time.Minute, AdminToken: Token, UsageDays: 400,
	}
	instance := first.Peer(slices.Concat(Defaults, options)...)
	if configFile != "" {
		instance.Apply(configFile)
	}
	return instance
}

// Peer starts another instance like this one, on the same servers and clock.
func (i *Instance) Peer(options ...Option) *Instance {
	i.tb.Helper()
	peer := &Instance{Config: i.Config, Clock: i.Clock, Redis: i.Redis, Mail: i.Mail, Provider: i.Provider, Out: new(Buffer), Log: new(Buffer), tb: i.tb}
	for _, option := range options {
		option(peer)
	}
	ctx, cancel := context.WithCancel(context.Background())
	i.tb.Cleanup(cancel)
	server, err := app.Open(ctx, peer.Config, app.Environment{
		Out: peer.Out, Log: slog.New(slog.NewTextHandler(peer.Log, nil)), Now: peer.Clock.Now,
		Passwords: auth.Passwords{Cost: bcrypt.MinCost},
		SlowQuery: cmp.Or(peer.SlowQuery, time.Hour),
	})
	require.NoError(i.tb, err)

	if address := server.CheckAddress(); address != "" {
		peer.CheckPortURL = "http://" + address
	}
	peer.server = server
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx) }()
	peer.URL = "http://" + server.Address()
	peer.Stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections() // a shutdown would wait five seconds for unused connections
		cancel()
		assert.NoError(i.tb, <-stopped)
	})
	i.tb.Cleanup(peer.Stop)
	return peer
}

// Routes lists the routes that the instance serves, as in "GET /console/plans/:plan".
func (i *Instance) Routes() []string {
	return i.server.Routes(i.tb.Context())
}

// Example returns a file of the examples folder.
func Example(tb testing.TB, name string) string {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	text, err := os.ReadFile(filepath.Join(filepath.Dir(here), "..", "..", "..", "examples", name))
	require.NoError(tb, err)
	return string(text)
}

// Eventually waits for a condition. The condition runs on the test's own goroutine, so
// it may use the instance's helpers.
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(30 * time.Second); !condition(); <-poll.C {
		require.True(tb, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// Buffer is text that a server writes while a test reads it.
type Buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *Buffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
