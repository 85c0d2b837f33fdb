package jwtauth

import "errors"

// ErrNoKeys means that no signing keys have been loaded yet, so the token cannot be verified.
var ErrNoKeys = errors.New("the issuer's signing keys have not been loaded yet")

// Clients read these errors, so none of them quotes the token.
var (
	errTooLong       = errors.New("the token is too long")
	errNotJWT        = errors.New("the token is not a JWT")
	errAlgorithm     = errors.New("the token is not signed with a supported asymmetric algorithm")
	errIssuer        = errors.New("the token is from another issuer")
	errAudience      = errors.New("the token is for another audience")
	errNoExpiry      = errors.New("the token has no expiry")
	errMalformedTime = errors.New("the token's exp or nbf claim is not a valid time")
	errExpired       = errors.New("the token has expired")
	errNotYetValid   = errors.New("the token is not valid yet")
	errUnknownKey    = errors.New("the token is signed with an unknown key")
	errSignature     = errors.New("the token's signature is invalid")
)
