package jwtauth

import (
	"cmp"
	"context"
	"log/slog"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds waits that should end at once, and is generous for a loaded machine.
const patience = 20 * time.Second

var epoch = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// fixture is a verifier with an issuer and a clock of its own.
type fixture struct {
	*Verifier
	tb      testing.TB
	issuer  *issuer
	elapsed atomic.Int64
}

func newFixture(tb testing.TB, config Config) *fixture {
	return newFixtureFor(tb, newIssuer(tb, httptest.NewServer), config)
}

func newFixtureFor(tb testing.TB, issuer *issuer, config Config) *fixture {
	config.Issuer = cmp.Or(config.Issuer, issuer.URL)
	config.Audience = "api"
	require.NoError(tb, config.Validate())
	f := &fixture{tb: tb, issuer: issuer}
	f.Verifier = New(config, f.now, slog.New(slog.DiscardHandler))
	f.keyWait = patience
	f.keys.tick = time.Millisecond
	f.keys.fetcher.client.Transport = issuer.Client().Transport
	return f
}

// started returns a running fixture that has loaded the keys.
func started(tb testing.TB, keys ...testKey) *fixture {
	f := newFixture(tb, Config{})
	f.issuer.publish(keys...)
	f.start()
	f.awaitIdle()
	return f
}

func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(f.tb.Context())
	var job sync.WaitGroup
	job.Go(func() { f.Run(ctx) })
	stop = func() {
		cancel()
		job.Wait()
	}
	f.tb.Cleanup(stop)
	return stop
}

func (f *fixture) now() time.Time { return epoch.Add(time.Duration(f.elapsed.Load())) }

// advance moves the clock, and waits for any fetch that this makes due.
func (f *fixture) advance(d time.Duration) {
	f.elapsed.Add(int64(d))
	f.awaitIdle()
}

func (f *fixture) awaitIdle() {
	f.await(func() bool { return f.keys.startIfDue() == nil })
}

func (f *fixture) awaitFetches(count int) {
	f.await(func() bool { return f.fetches() == count })
}

func (f *fixture) await(condition func() bool) {
	f.tb.Helper()
	require.Eventually(f.tb, condition, patience, time.Millisecond)
}

func (f *fixture) fetches() int { return int(f.issuer.fetches.Load()) }

func (f *fixture) verify(token string) (Identity, error) {
	return f.Verify(f.tb.Context(), token, f.now())
}

func (f *fixture) check(token string) error {
	_, err := f.verify(token)
	return err
}

// changes maps a claim to its JSON, or to "" to leave it out.
type changes map[string]string

// payload returns claims that are valid for an hour from the epoch, apart from the changes.
func (f *fixture) payload(changed changes) string {
	payload := claims{
		"iss": []byte(toJSON(f.config.Issuer)),
		"aud": []byte(`"api"`),
		"sub": []byte(`"acme"`),
		"exp": []byte(afterEpoch(time.Hour)),
	}
	for name, value := range changed {
		payload[name] = []byte(value)
		if value == "" {
			delete(payload, name)
		}
	}
	return toJSON(payload)
}

func (f *fixture) token(key testKey, changed changes) string {
	return key.sign(f.tb, f.payload(changed))
}

func afterEpoch(d time.Duration) string { return strconv.FormatInt(epoch.Add(d).Unix(), 10) }
