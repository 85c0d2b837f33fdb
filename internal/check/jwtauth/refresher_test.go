package jwtauth

import (
	"bytes"
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkAtOnce fails the test if the check waits for a fetch that does not end.
func (f *fixture) checkAtOnce(token string) error {
	began := time.Now()
	err := f.check(token)
	assert.Less(f.tb, time.Since(began), patience/4)
	return err
}

func TestFirstTokenAfterARotationPasses(t *testing.T) {
	for name, kids := range map[string][2]string{"with kids": {"old", "new"}, "without kids": {"", ""}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Config{})
			f.keys.tick = time.Hour // Only the check can wake the job.
			f.issuer.publish(edKey(kids[0]))
			f.start()
			f.awaitIdle()

			rotated := edKey(kids[1])
			f.issuer.publish(rotated)
			require.NoError(t, f.check(f.token(rotated, nil)))
			assert.EqualValues(t, 1, f.issuer.discoveries.Load())
		})
	}
}

func TestKeysAreRefreshedPeriodically(t *testing.T) {
	f := started(t, edKey("a"))
	f.advance(refreshInterval - time.Second)
	assert.Equal(t, 1, f.fetches())

	f.elapsed.Add(int64(time.Second))
	f.awaitFetches(2)
}

func TestClockThatStepsBackDoesNotSuspendFetches(t *testing.T) {
	f := started(t, edKey("a"))
	f.advance(-time.Hour)
	assert.Equal(t, 2, f.fetches())
}

func TestFloodOfUnknownKidsCausesOneFetchPerInterval(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	var tokens []string
	for i := range 50 {
		tokens = append(tokens, f.token(key.withID(strconv.Itoa(i)), nil))
	}
	flood := func() {
		var checks sync.WaitGroup
		for _, token := range tokens {
			checks.Go(func() { assert.ErrorIs(t, f.checkAtOnce(token), errUnknownKey) })
		}
		checks.Wait()
	}

	flood()
	f.advance(requestInterval - time.Second)
	flood()
	assert.Equal(t, 2, f.fetches())

	f.advance(time.Second)
	flood()
	assert.Equal(t, 3, f.fetches())
}

func TestRequestThatComesTooSoonIsServedLater(t *testing.T) {
	f := started(t, edKey("old"))
	require.ErrorIs(t, f.check(f.token(edKey("junk"), nil)), errUnknownKey)
	rotated := edKey("new")
	f.issuer.publish(rotated)
	require.ErrorIs(t, f.checkAtOnce(f.token(rotated, nil)), errUnknownKey)

	f.elapsed.Add(int64(requestInterval))
	f.awaitFetches(3)
	require.NoError(t, f.check(f.token(rotated, nil)))

	f.advance(requestInterval)
	assert.Equal(t, 3, f.fetches(), "a request is served only once")
}

func TestRequestDuringAStaleFetchIsServedAfterIt(t *testing.T) {
	old, rotated := edKey("old"), edKey("new")
	f := started(t, old)
	release := make(chan struct{})
	f.issuer.handle(jwksPath, heldUntil(release, jwks(old)))
	f.elapsed.Add(int64(refreshInterval))
	f.awaitFetches(2)

	f.issuer.publish(rotated)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.Verify(gone, f.token(rotated, nil), f.now())
	require.ErrorIs(t, err, errUnknownKey)

	close(release)
	f.awaitFetches(3)
	assert.NoError(t, f.check(f.token(rotated, nil)))
}

func TestHangingIssuerDelaysOnlyUnknownKeys(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	f.issuer.handle(jwksPath, heldUntil(nil, nil))
	f.elapsed.Add(int64(refreshInterval))
	f.awaitFetches(2)
	require.NoError(t, f.checkAtOnce(f.token(key, nil)))

	f.keyWait = 10 * time.Millisecond
	require.ErrorIs(t, f.checkAtOnce(f.token(edKey("b"), nil)), errUnknownKey)
	assert.NotNil(t, f.keys.activeFetch(), "the check gave up before the fetch did")
}

func TestKnownKeysWorkWhileTheIssuerIsDown(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	f.issuer.Close()
	f.advance(refreshInterval)

	require.Error(t, f.Failure())
	require.NoError(t, f.check(f.token(key, nil)))
	assert.ErrorIs(t, f.check(f.token(edKey("b"), nil)), errUnknownKey)
}

func TestIssuerThatIsDownAtFirst(t *testing.T) {
	var logged bytes.Buffer
	key := edKey("a")
	f := newFixture(t, Config{})
	f.keys.log = slog.New(slog.NewTextHandler(&logged, nil))
	f.issuer.handle(jwksPath, unavailable())
	f.start()
	require.ErrorIs(t, f.check(f.token(key, nil)), ErrNoKeys)
	require.ErrorContains(t, f.Failure(), "status 503")

	f.issuer.publish(key)
	f.advance(maxRetryDelayWithoutKeys)
	require.NoError(t, f.Failure())
	require.NoError(t, f.check(f.token(key, nil)))
	assert.Equal(t, 1, strings.Count(logged.String(), "\n"), "consecutive failures are logged once")
}

func TestRetriesBackOff(t *testing.T) {
	expectDelays := func(t *testing.T, f *fixture, seconds ...int) {
		for _, delay := range seconds {
			before := f.fetches()
			f.advance(time.Duration(delay)*time.Second - time.Millisecond)
			require.Equal(t, before, f.fetches())
			f.advance(time.Millisecond)
			require.Equal(t, before+1, f.fetches())
		}
	}
	t.Run("without keys", func(t *testing.T) {
		expectDelays(t, started(t), 1, 2, 4, 5, 5)
	})
	t.Run("with keys", func(t *testing.T) {
		f := started(t, edKey("a"))
		f.issuer.handle(jwksPath, unavailable())
		expectDelays(t, f, 300, 1, 2, 4, 8, 16, 30, 30)
	})
}

func TestStoppingDuringAFetchIsNoFailure(t *testing.T) {
	f := newFixture(t, Config{})
	f.issuer.handle(jwksPath, heldUntil(nil, nil))
	stop := f.start()
	f.awaitFetches(1)
	stop()
	assert.NoError(t, f.Failure())
}
