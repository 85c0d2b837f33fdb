package auth

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// IsSignUpOpen reports whether a stranger can create an account.
func (a *Auth) IsSignUpOpen() bool {
	return a.SendsMail && a.HasSignUpPlan()
}

// MailLink queues a link to sign in or to sign up, and returns the address in its clean form. It leaves it to the
// sender to find out whether an account has the address, so that neither the result nor its timing tells.
func (a *Auth) MailLink(ctx context.Context, purpose model.LinkPurpose, email string, from netip.Addr) (cleanEmail string, _ error) {
	if err := model.CleanAccountEmail(&email); err != nil {
		return "", model.Invalid("email", err.Error())
	}
	link, kind := model.NewLink(purpose, a.Now()), model.SignInMail
	link.Email = email
	if purpose == model.ForSignUp {
		kind = model.SignUpMail
	}
	if err := a.Limits.AllowMail(ctx, link, from); err != nil {
		return "", err
	}
	return email, a.DB.Transaction(ctx, func(q postgres.Queries) error {
		return q.AddMailedLink(ctx, link, email, kind, a.Now())
	})
}

// MailedLink is a customer's link, with the accounts that it leads to.
type MailedLink struct {
	model.Link
	// Accounts has the account that an invitation is to, and otherwise those that have the address. It is
	// empty only if the link will create one.
	Accounts []model.Account
}

// MailedLink returns what a link would do, without consuming it.
func (a *Auth) MailedLink(ctx context.Context, secret string) (link MailedLink, err error) {
	link.Link, err = a.DB.Link(ctx, secret, a.Now(), model.ForSignIn, model.ForSignUp, model.ForColleague)
	switch {
	case err != nil:
	case link.Purpose == model.ForColleague:
		link.Accounts, err = a.DB.AccountsWithIDs(ctx, []int64{link.AccountID})
	default:
		link.Accounts, err = a.DB.AccountsWithEmail(ctx, link.Email)
	}
	switch {
	case err != nil || len(link.Accounts) > 0:
		return link, err
	case link.Purpose != model.ForSignUp:
		return link, model.ErrLinkInvalid
	}
	hasSignedUp, err := a.DB.HasSignedUp(ctx, link.Email)
	if hasSignedUp {
		err = model.ErrSignedUpBefore
	}
	return link, err
}

var errNotOwnAccount = model.Invalid("account", "choose one of the accounts that have your address")

// SignInByLink consumes a link, and returns the secret of a new session in one of the address's accounts.
func (a *Auth) SignInByLink(ctx context.Context, secret string, accountID int64) (session string, _ error) {
	err := a.DB.Transaction(ctx, func(q postgres.Queries) error {
		link, err := q.ConsumeLink(ctx, secret, a.Now(), model.ForSignIn, model.ForSignUp)
		if err != nil {
			return err
		}
		accounts, err := q.AccountsWithIDs(ctx, []int64{accountID})
		if len(accounts) == 0 || !slices.Contains(accounts[0].Emails, link.Email) {
			return cmp.Or(err, errNotOwnAccount)
		}
		session, err = a.addSession(ctx, q, customerSession(accountID, link.Email), PortalLifetime)
		return err
	})
	return session, err
}

// SwitchAccount moves a session that a mailed link opened to another of its address's accounts.
func (a *Auth) SwitchAccount(ctx context.Context, session string, accountID int64) error {
	moved, err := a.DB.MoveSession(ctx, model.HashOf(session), accountID)
	if !moved {
		return cmp.Or(err, errNotOwnAccount)
	}
	return nil
}

// StartCustomerSession returns the secret of a new session for someone who has just proved their address.
func (a *Auth) StartCustomerSession(ctx context.Context, accountID int64, email string) (session string, _ error) {
	return a.createSession(ctx, customerSession(accountID, email), PortalLifetime)
}

func customerSession(accountID int64, email string) postgres.Session {
	return postgres.Session{Role: model.RoleCustomer, AccountID: accountID, Email: email}
}
