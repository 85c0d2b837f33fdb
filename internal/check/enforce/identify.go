package enforce

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/jwtauth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// Each function here finds a check's subject. If there is none, it puts the reason in the answer, and
// returns the zero Subject and false.

const (
	unknownKeyDetail = "the key is unknown, revoked or expired"
	missingKeyDetail = "send a key in X-API-Key or as a bearer token"
)

// Credentials are all that a client has sent to say who it is.
type Credentials struct {
	// Keys come from the places that hold nothing but keys, so each must be valid.
	Keys []string
	// Bearer and Basic come from the Authorization header, which may be meant for the upstream alone. So
	// beside a valid credential, they need not be valid. Basic is the user name and the password.
	Bearer string
	Basic  [2]string
}

// IsEmpty reports whether the client has sent no credential.
func (c *Credentials) IsEmpty() bool {
	return len(c.Keys) == 0 && c.Bearer == "" && c.Basic == [2]string{}
}

// byCredentials also returns the user that a JWT names. All credentials must name the same caller, or the
// upstream could serve one while another is charged.
func (e *Enforcer) byCredentials(ctx context.Context, c *Credentials, now time.Time, a *wire.Answer) (_ catalog.Subject, user string, found bool) {
	keyed, bearerIsKey, err := e.findKey(c, now)
	if err != nil {
		a.Refuse(wire.KeyInvalid, err.Error())
		return catalog.Subject{}, "", false
	}
	hasKey := keyed.Account() != nil
	var identity jwtauth.Identity
	if !bearerIsKey && e.IsJWT(c.Bearer) {
		identity, err = e.VerifyJWT(ctx, c.Bearer, now)
	}
	hasJWT := identity.ExternalID != ""
	switch {
	case hasKey && hasJWT && keyed.Account().ExternalID != identity.ExternalID:
		a.Refuse(wire.KeyInvalid, "the key and the bearer token belong to different accounts")
	case hasKey:
		return keyed, identity.User, true
	case hasJWT:
		subject, found := e.byExternalID(identity.ExternalID, a)
		return subject, identity.User, found
	case errors.Is(err, jwtauth.ErrNoKeys):
		refuseUnavailable(a, "the issuer's signing keys have not been fetched yet; retry")
	case err != nil:
		a.Refuse(wire.KeyInvalid, err.Error())
	default:
		a.Refuse(wire.KeyInvalid, unknownKeyDetail)
	}
	return catalog.Subject{}, "", false
}

// FindKey returns the one key that the credentials hold, for a request that is no check. The error is written for the client.
func (e *Enforcer) FindKey(c *Credentials) (catalog.Subject, error) {
	keyed, _, err := e.findKey(c, e.Now())
	switch {
	case c.IsEmpty():
		err = errors.New(missingKeyDetail)
	case err == nil && keyed.Account() == nil:
		err = errors.New(unknownKeyDetail)
	}
	return keyed, err
}

// findKey returns the one key that the credentials hold, or the zero Subject.
func (e *Enforcer) findKey(c *Credentials, now time.Time) (keyed catalog.Subject, bearerIsKey bool, err error) {
	isKey := func(secret string) bool {
		if secret == "" {
			return false
		}
		subject, known := e.Catalog.ByKey(secret, now)
		if known && keyed.Account() == nil {
			keyed = subject
		} else if known && subject.Scope() != keyed.Scope() {
			err = errors.New("the request holds two different keys")
		}
		return known
	}
	for _, secret := range c.Keys {
		if !isKey(secret) {
			return keyed, false, errors.New(unknownKeyDetail)
		}
	}
	for _, secret := range c.Basic {
		isKey(secret)
	}
	bearerIsKey = isKey(c.Bearer)
	return keyed, bearerIsKey, err
}

// IsJWT reports whether JWTs are accepted, and the text has the shape of one.
func (e *Enforcer) IsJWT(text string) bool {
	return e.JWTs != nil && jwtauth.LooksLikeJWT(text)
}

// VerifyJWT returns the caller named by a token that [Enforcer.IsJWT]. The error is written for the client.
func (e *Enforcer) VerifyJWT(ctx context.Context, token string, now time.Time) (jwtauth.Identity, error) {
	identity, err := e.JWTs.Verify(ctx, token, now)
	if err == nil && model.CheckExternalID(identity.ExternalID) != nil {
		return jwtauth.Identity{}, errors.New("the token's claim for the account has control characters")
	}
	return identity, err
}

func (e *Enforcer) byKey(secret string, now time.Time, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByKey(secret, now)
	if !found {
		a.Refuse(wire.KeyInvalid, unknownKeyDetail)
	}
	return subject, found
}

func (e *Enforcer) byAccount(name string, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByAccount(name)
	if !found {
		a.Refuse(wire.SubjectUnknown, "account: "+model.NotFound(model.KindAccount, name).Error())
	}
	return subject, found
}

// byExternalID may return a subject that [catalog.Subject.IsNew].
func (e *Enforcer) byExternalID(id string, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByExternalID(id)
	if !found {
		a.Refuse(wire.SubjectUnknown, "external_id: no account has this id, and no plan is the default for new ones")
	}
	return subject, found
}

func (e *Enforcer) byPlan(name string, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByPlan(name)
	if !found {
		a.Refuse(wire.SubjectUnknown, "plan: "+model.NotFound(model.KindPlan, name).Error())
	}
	return subject, found
}

func (e *Enforcer) anonymous(a *wire.Answer, missingDetail string) (catalog.Subject, bool) {
	subject, found := e.Catalog.Anonymous()
	if !found {
		a.Refuse(wire.KeyMissing, missingDetail)
	}
	return subject, found
}
