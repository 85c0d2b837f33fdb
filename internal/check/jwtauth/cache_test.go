package jwtauth

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCachedTokenDoesNotAllocate(t *testing.T) {
	key := edKey("a")
	f := newFixture(t, Config{})
	f.issuer.publish(key)
	stop := f.start()
	token := f.token(key, nil)
	require.NoError(t, f.check(token))
	stop()

	var identity Identity
	assert.Zero(t, testing.AllocsPerRun(100, func() { identity, _ = f.verify(token) }))
	assert.Equal(t, "acme", identity.ExternalID)
}

func TestCachedTokenExpires(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	token := f.token(key, nil)
	require.NoError(t, f.check(token))
	f.advance(time.Hour - time.Nanosecond)
	require.NoError(t, f.check(token))

	f.advance(time.Nanosecond)
	require.ErrorIs(t, f.check(token), errExpired)
	assert.Zero(t, f.cache.entries.Len())
}

func TestCacheIsBounded(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	f.cache = newTokenCache(3)
	for i := range 10 {
		account := strconv.Itoa(i % 5)
		identity, err := f.verify(f.token(key, changes{"sub": toJSON(account)}))
		require.NoError(t, err)
		assert.Equal(t, account, identity.ExternalID)
	}
	assert.Equal(t, 3, f.cache.entries.Len())
}

func TestWithdrawingAKeyEndsOnlyItsCachedTokens(t *testing.T) {
	withdrawn, replaced, kept := edKey("withdrawn"), edKey("replaced"), edKey("kept")
	f := started(t, withdrawn, replaced, kept)
	for _, key := range []testKey{withdrawn, replaced, kept} {
		require.NoError(t, f.check(f.token(key, nil)))
	}

	f.issuer.publish(edKey(replaced.id), kept)
	f.advance(refreshInterval)
	// Ed25519 is deterministic, so these are the same tokens as before.
	require.ErrorIs(t, f.check(f.token(withdrawn, nil)), errUnknownKey)
	require.ErrorIs(t, f.check(f.token(replaced, nil)), errSignature)
	_, cached := f.cache.get(digestOf(f.token(kept, nil)), f.keys.current(), f.now())
	assert.True(t, cached)
}

// BenchmarkVerify uses a token of about 1 KB, since hashing it is most of a cached token's cost.
func BenchmarkVerify(b *testing.B) {
	key := rsaKey("a", jose.RS256)
	f := started(b, key)
	token := f.token(key, changes{"scope": toJSON(strings.Repeat("read ", 75))})
	b.Run("cached", func(b *testing.B) {
		for b.Loop() {
			if err := f.check(token); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("uncached", func(b *testing.B) {
		for b.Loop() {
			f.cache.entries.Purge()
			if err := f.check(token); err != nil {
				b.Fatal(err)
			}
		}
	})
}
