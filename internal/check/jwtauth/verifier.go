// Package jwtauth verifies the JWTs of one issuer, and returns the identities in them.
//
// Verify looks in a cache of verified tokens, then checks the claims, and last the signature.
// It does no I/O: Run fetches the signing keys in the background.
package jwtauth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"
)

// maxKeyWait is the longest that a check waits for its signing key to be fetched.
const maxKeyWait = 500 * time.Millisecond

// Identity is the caller that a token names. User is empty unless Config.UserClaim is set.
type Identity struct{ ExternalID, User string }

// Verifier verifies tokens. It is safe for concurrent use.
type Verifier struct {
	config  Config
	keys    *refresher
	cache   tokenCache
	keyWait time.Duration
}

// New returns a verifier for a valid config with an issuer. It has no keys until Run fetches them.
// The intervals between fetches are measured by now.
func New(config Config, now func() time.Time, log *slog.Logger) *Verifier {
	config.AccountClaim = cmp.Or(config.AccountClaim, defaultAccountClaim)
	return &Verifier{
		config:  config,
		keys:    newRefresher(newFetcher(config, now), now, log),
		cache:   newTokenCache(maxCachedTokens),
		keyWait: maxKeyWait,
	}
}

// Run fetches the signing keys at once, and keeps them fresh until ctx ends. Call it only once.
func (v *Verifier) Run(ctx context.Context) {
	v.keys.run(ctx)
}

// Failure returns why the latest fetch of the keys failed, or nil. Earlier keys stay in use.
func (v *Verifier) Failure() error {
	return v.keys.lastFailure()
}

// Verify returns the identity in a token that is valid at now. It returns ErrNoKeys if it cannot
// tell; any other error means that the token is invalid, and is written for the client.
// Only a token whose signing key is unknown may wait, for at most half a second.
func (v *Verifier) Verify(ctx context.Context, token string, now time.Time) (Identity, error) {
	if len(token) > maxTokenBytes {
		return Identity{}, errTooLong
	}
	digest := digestOf(token)
	if identity, ok := v.cache.get(digest, v.keys.current(), now); ok {
		return identity, nil
	}

	parsed, err := parseToken(token)
	if err != nil {
		return Identity{}, err
	}
	// The claims come first, so that a token that no key could make valid causes no fetch.
	identity, valid, err := parsed.claims.check(v.config, now)
	if err != nil {
		return Identity{}, err
	}
	signer, err := v.verifySignature(ctx, parsed)
	if err != nil {
		return Identity{}, err
	}
	v.cache.add(digest, verifiedToken{identity: identity, valid: valid, signer: signer})
	return identity, nil
}

// verifySignature returns the key that signed the token, and asks for newer keys if it is unknown.
func (v *Verifier) verifySignature(ctx context.Context, token parsedToken) (fingerprint, error) {
	signer, err := v.keys.current().verify(token.jws)
	if !isKeyMissing(err) {
		return signer, err
	}

	ctx, cancel := context.WithTimeout(ctx, v.keyWait)
	defer cancel()
	if awaitFetch(ctx, v.keys.activeFetch()) {
		signer, err = v.keys.current().verify(token.jws)
		if !isKeyMissing(err) {
			return signer, err
		}
	}
	// A fetch that was already under way may have read the keys just before a rotation.
	awaitFetch(ctx, v.keys.requestFetch())
	return v.keys.current().verify(token.jws)
}

func isKeyMissing(err error) bool {
	return errors.Is(err, errUnknownKey) || errors.Is(err, ErrNoKeys)
}

// awaitFetch reports whether there was a fetch, and it ended before ctx did.
func awaitFetch(ctx context.Context, done <-chan struct{}) bool {
	if done == nil {
		return false
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}
