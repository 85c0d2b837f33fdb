package jwtauth

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	maxClaimBytes = 256
	// notBeforeLeeway allows for an issuer whose clock is ahead. Expiry has no leeway.
	notBeforeLeeway = time.Minute
)

// claims is a token's payload. It is a map because encoding/json would match a struct's fields
// without regard to case.
type claims map[string]json.RawMessage

// check returns the identity and the validity period in the claims, or the reason why they are not acceptable at now.
func (c claims) check(config Config, now time.Time) (Identity, validity, error) {
	if !c.hasIssuer(config.Issuer) {
		return Identity{}, validity{}, errIssuer
	}
	valid, err := c.validity()
	if err != nil {
		return Identity{}, validity{}, err
	}
	if err := valid.check(now); err != nil {
		return Identity{}, validity{}, err
	}
	if !c.hasAudience(config.Audience) {
		return Identity{}, validity{}, errAudience
	}
	identity, err := c.identity(config)
	return identity, valid, err
}

func (c claims) hasIssuer(want string) bool {
	var issuer string
	return json.Unmarshal(c["iss"], &issuer) == nil && issuer == want
}

func (c claims) hasAudience(want string) bool {
	var audience jwt.Audience
	return json.Unmarshal(c["aud"], &audience) == nil && audience.Contains(want)
}

func (c claims) identity(config Config) (Identity, error) {
	externalID, err := c.identifier(config.AccountClaim)
	if err != nil {
		return Identity{}, err
	}
	if config.UserClaim == "" {
		return Identity{ExternalID: externalID}, nil
	}
	user, err := c.identifier(config.UserClaim)
	if err != nil {
		return Identity{}, err
	}
	return Identity{ExternalID: externalID, User: user}, nil
}

func (c claims) identifier(name string) (string, error) {
	raw, ok := c[name]
	if !ok {
		return "", fmt.Errorf("the token has no %s claim", name)
	}
	var value string
	if err := json.Unmarshal(raw, &value); err != nil || value == "" {
		return "", fmt.Errorf("the token's %s claim must be a non-empty string", name)
	}
	if len(value) > maxClaimBytes {
		return "", fmt.Errorf("the token's %s claim is longer than %d bytes", name, maxClaimBytes)
	}
	return value, nil
}

func (c claims) validity() (validity, error) {
	expiry, err := c.date("exp")
	if err != nil {
		return validity{}, err
	}
	if expiry == nil {
		return validity{}, errNoExpiry
	}
	notBefore, err := c.date("nbf")
	if err != nil {
		return validity{}, err
	}
	return validity{notBefore: notBefore.Time(), expiry: expiry.Time()}, nil
}

// date returns nil if the claim is absent or null. It drops any fraction of a second.
func (c claims) date(name string) (*jwt.NumericDate, error) {
	raw, ok := c[name]
	if !ok {
		return nil, nil
	}
	var date *jwt.NumericDate
	if err := json.Unmarshal(raw, &date); err != nil {
		return nil, errMalformedTime
	}
	return date, nil
}

// validity is the period in which a token may be used. Without an nbf claim, notBefore is zero.
type validity struct{ notBefore, expiry time.Time }

func (v validity) check(now time.Time) error {
	switch {
	case !now.Before(v.expiry):
		return errExpired
	case now.Add(notBeforeLeeway).Before(v.notBefore):
		return errNotYetValid
	}
	return nil
}
