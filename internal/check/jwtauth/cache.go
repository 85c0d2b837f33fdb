package jwtauth

import (
	"crypto/sha256"
	"time"
	"unsafe"

	lru "github.com/hashicorp/golang-lru/v2"
)

const maxCachedTokens = 100_000

// tokenDigest stands for a token in the cache, so that the cache holds no credentials.
type tokenDigest [sha256.Size]byte

func digestOf(token string) tokenDigest {
	// Converting to []byte would allocate on every check. The hash only reads the bytes.
	return sha256.Sum256(unsafe.Slice(unsafe.StringData(token), len(token)))
}

type verifiedToken struct {
	identity Identity
	valid    validity
	signer   fingerprint
}

// tokenCache remembers verified tokens, and evicts the least recently used when it is full.
type tokenCache struct {
	entries *lru.Cache[tokenDigest, verifiedToken]
}

func newTokenCache(size int) tokenCache {
	entries, err := lru.New[tokenDigest, verifiedToken](size)
	if err != nil {
		panic(err) // Only a size below one is rejected.
	}
	return tokenCache{entries: entries}
}

func (c tokenCache) add(digest tokenDigest, token verifiedToken) {
	c.entries.Add(digest, token)
}

// get returns a token's identity if the token is valid at now and its signer is still in keys. Checking the signer on
// each use avoids a race between caching a token and the removal of its key.
func (c tokenCache) get(digest tokenDigest, keys keySet, now time.Time) (Identity, bool) {
	token, ok := c.entries.Get(digest)
	if !ok {
		return Identity{}, false
	}
	if token.valid.check(now) != nil || !keys.contains(token.signer) {
		c.entries.Remove(digest)
		return Identity{}, false
	}
	return token.identity, true
}
