package model

import "time"

// LinkPurpose is what a one-time link does.
type LinkPurpose string

// The purposes.
const (
	ForFirstOperator LinkPurpose = "first-operator" // creates the first admin, as long as none has joined
	ForPassword      LinkPurpose = "password"       // sets an operator's password
	ForDemo          LinkPurpose = "demo"           // opens the console of a demo
	ForPortal        LinkPurpose = "portal"         // opens an account's portal
)

// Principal identifies a stored operator or token. At most one field is set.
type Principal struct {
	OperatorID int64
	TokenHash  Hash
}

// Link is a one-time link.
type Link struct {
	// Secret is set only on a newly created link, since only its hash is stored.
	Secret     string
	Purpose    LinkPurpose
	OperatorID int64
	AccountID  int64
	ExpiresAt  time.Time
	// Issuer created the link. The link stops working when the issuer is removed or demoted.
	Issuer Principal
}

// NewLink returns a link with a new secret and a lifetime that depends on its purpose.
func NewLink(purpose LinkPurpose, now time.Time) Link {
	lifetime := 15 * time.Minute
	if purpose == ForPassword || purpose == ForFirstOperator { // A person may take days to open these.
		lifetime = 3 * day
	}
	return Link{Secret: NewSecret(""), Purpose: purpose, ExpiresAt: now.Add(lifetime)}
}

// URL returns the link's URL under the given base URL.
func (l Link) URL(base string) string {
	switch l.Purpose {
	case ForPortal:
		return base + "/portal/enter/" + l.Secret
	case ForDemo:
		return base + "/console/enter/" + l.Secret
	default:
		return base + "/console/join/" + l.Secret
	}
}

// ErrLinkInvalid is the error for a link that does not work, for whatever reason.
var ErrLinkInvalid = NewError(ErrNotFound, "this link has been used or has expired; ask for a new one")
