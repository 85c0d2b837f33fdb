package auth

import (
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

// MailLink queues a link to sign in or to sign up, and returns the normalized address. The background job that sends
// mail checks whether an account has the address, so that neither the result nor its timing reveals that.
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
	// Accounts holds the inviting account for an invitation, and otherwise the accounts that have the
	// address. It is empty only if the link will create an account.
	Accounts []model.Account
}

// MailedLink returns what a link would do, without consuming it.
func (a *Auth) MailedLink(ctx context.Context, secret string) (link MailedLink, err error) {
	link.Link, err = a.DB.Link(ctx, secret, a.Now(), model.ForSignIn, model.ForSignUp, model.ForColleague)
	if err != nil {
		return link, err
	}
	if link.Purpose == model.ForColleague {
		link.Accounts, err = a.DB.AccountsWithIDs(ctx, []int64{link.AccountID})
	} else {
		link.Accounts, err = a.DB.AccountsWithEmail(ctx, link.Email)
	}
	if err != nil || len(link.Accounts) > 0 {
		return link, err
	}
	if link.Purpose != model.ForSignUp {
		return link, model.ErrLinkInvalid
	}
	hasSignedUp, err := a.DB.HasSignedUp(ctx, link.Email)
	if err == nil && hasSignedUp {
		return link, model.ErrSignedUpBefore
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
		if err != nil {
			return err
		}
		if len(accounts) == 0 || !slices.Contains(accounts[0].Emails, link.Email) {
			return errNotOwnAccount
		}
		session, err = a.addSession(ctx, q, customerSession(accountID, link.Email), PortalLifetime)
		return err
	})
	return session, err
}

// SwitchAccount moves a session that a mailed link opened to another of its address's accounts.
func (a *Auth) SwitchAccount(ctx context.Context, session string, accountID int64) error {
	moved, err := a.DB.MoveSession(ctx, model.HashOf(session), accountID)
	if err == nil && !moved {
		return errNotOwnAccount
	}
	return err
}

// StartCustomerSession returns the secret of a new session for someone who has just proved their address.
func (a *Auth) StartCustomerSession(ctx context.Context, accountID int64, email string) (session string, _ error) {
	return a.createSession(ctx, customerSession(accountID, email), PortalLifetime)
}

func customerSession(accountID int64, email string) postgres.Session {
	return postgres.Session{Role: model.RoleCustomer, AccountID: accountID, Email: email}
}
