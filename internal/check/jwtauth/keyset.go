package jwtauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-jose/go-jose/v4"
)

// minRSABits is the smallest size that RFC 7518 allows.
const minRSABits = 2048

// fingerprint identifies a key across fetches. It covers the key's material and algorithm as well
// as its kid, since an issuer may give a new key an old kid.
type fingerprint string

// keySet is the issuer's signing keys. It is never modified, and is empty until the first fetch succeeds.
type keySet map[fingerprint]jose.JSONWebKey

// parseKeySet reads a JWKS one key at a time, because the library rejects a whole set for one bad key.
func parseKeySet(document []byte) (keySet, error) {
	var jwks struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.Unmarshal(document, &jwks); err != nil {
		return nil, fmt.Errorf("the response is not a JWKS: %w", err)
	}
	keys := keySet{}
	for _, raw := range jwks.Keys {
		var key jose.JSONWebKey
		if err := key.UnmarshalJSON(raw); err != nil || !isSigningKey(key) {
			continue
		}
		thumbprint, err := key.Thumbprint(crypto.SHA256)
		if err != nil {
			continue
		}
		keys[fingerprint(fmt.Sprintf("%x %s %s", thumbprint, key.Algorithm, key.KeyID))] = key
	}
	if len(keys) == 0 {
		return nil, errors.New("the JWKS has no usable signing key")
	}
	return keys, nil
}

func isSigningKey(key jose.JSONWebKey) bool {
	if key.Use != "" && key.Use != "sig" {
		return false
	}
	if key.Algorithm != "" && !slices.Contains(algorithms, jose.SignatureAlgorithm(key.Algorithm)) {
		return false
	}
	switch public := key.Key.(type) {
	case *rsa.PublicKey:
		return public.N.BitLen() >= minRSABits
	case *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	default:
		// Anyone who reads the JWKS could sign with a symmetric or private key.
		return false
	}
}

func (s keySet) contains(key fingerprint) bool {
	_, ok := s[key]
	return ok
}

// verify returns the key that made the signature. If none did, the error is errSignature when the
// token names a known key, and otherwise errUnknownKey, since a newer set may have the key.
func (s keySet) verify(jws *jose.JSONWebSignature) (fingerprint, error) {
	if len(s) == 0 {
		return "", ErrNoKeys
	}
	header := jws.Signatures[0].Header
	failure := errUnknownKey
	for signer, key := range s {
		if header.KeyID != "" && header.KeyID == key.KeyID {
			failure = errSignature
		}
		if !agree(header.KeyID, key.KeyID) || !agree(header.Algorithm, key.Algorithm) {
			continue
		}
		if _, err := jws.Verify(key.Key); err == nil {
			return signer, nil
		}
	}
	return "", failure
}

// agree reports whether two optional values are equal, or either is absent.
func agree(a, b string) bool {
	return a == "" || b == "" || a == b
}
