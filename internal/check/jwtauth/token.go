package jwtauth

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

const maxTokenBytes = 16 << 10

// algorithms are all asymmetric. With HMAC, anyone could sign with a public key as the secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512,
	jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512,
	jose.EdDSA,
}

// parsedToken is a well-formed JWT whose signature has not been verified.
type parsedToken struct {
	jws    *jose.JSONWebSignature
	claims claims
}

// parseToken replaces the library's errors, because they may quote parts of the token.
func parseToken(token string) (parsedToken, error) {
	jws, err := jose.ParseSignedCompact(token, algorithms)
	if _, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return parsedToken{}, errAlgorithm
	}
	if err != nil {
		return parsedToken{}, errNotJWT
	}
	parsed := parsedToken{jws: jws}
	if err := json.Unmarshal(jws.UnsafePayloadWithoutVerification(), &parsed.claims); err != nil {
		return parsedToken{}, errNotJWT
	}
	return parsed, nil
}

// LooksLikeJWT reports whether text has the three parts of a signed token.
func LooksLikeJWT(text string) bool {
	return strings.Count(text, ".") == 2
}
