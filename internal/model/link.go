package model

import "time"

// LinkPurpose is what a one-time link does.
type LinkPurpose string

// The purposes.
const (
	ForFirstOperator LinkPurpose = "first-operator" // creates the first admin, as long as none has joined
	ForPassword      LinkPurpose = "password"       // sets an operator's password
	ForDemo          LinkPurpose = "demo"           // opens the console of a demo
	ForSSO           LinkPurpose = "sso"            // completes an operator's single sign-on
	ForPortal        LinkPurpose = "portal"         // opens an account's portal
	ForSignIn        LinkPurpose = "sign-in"        // opens the portal of an account that has the address
	ForSignUp        LinkPurpose = "sign-up"        // does the same or, if no account has the address, creates one
	ForColleague     LinkPurpose = "colleague"      // adds the address to an account
)

// Lifetime returns how long a link with this purpose works.
func (p LinkPurpose) Lifetime() time.Duration {
	switch p {
	case ForFirstOperator, ForPassword, ForColleague: // A person may take days to open these.
		return 3 * day
	case ForSignIn, ForSignUp: // A mail server may hold a message back for some minutes.
		return time.Hour
	default:
		return 15 * time.Minute
	}
}

// Link is a one-time link.
type Link struct {
	// Secret is set only on a newly created link, since only its hash is stored.
	Secret     string
	Purpose    LinkPurpose
	OperatorID int64
	AccountID  int64
	// Email is the address that a customer's link is mailed to, and that using the link proves.
	Email     string
	ExpiresAt time.Time
	// Issuer created the link. The link stops working when the issuer is removed or demoted.
	Issuer Principal
	// InvitedBy is the colleague who created the link. The link stops working when they are removed.
	InvitedBy string
}

// NewLink returns a link with a new secret.
func NewLink(purpose LinkPurpose, now time.Time) Link {
	return Link{Secret: NewSecret(""), Purpose: purpose, ExpiresAt: now.Add(purpose.Lifetime())}
}

// URL returns the link's URL under the given base URL.
func (l Link) URL(base string) string {
	switch l.Purpose {
	case ForPortal:
		return base + "/portal/enter/" + l.Secret
	case ForSignIn, ForSignUp, ForColleague:
		return base + "/portal/confirm/" + l.Secret
	case ForDemo:
		return base + "/console/enter/" + l.Secret
	default:
		return base + "/console/join/" + l.Secret
	}
}

// ErrLinkInvalid is the error for a link that does not work, for whatever reason.
var ErrLinkInvalid = NewError(ErrNotFound, "this link has been used or has expired; ask for a new one")
