package auth

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// IsSignUpOpen reports whether a stranger can create an account.
func (a *Auth) IsSignUpOpen() bool {
	return a.SendsMail && a.HasSignUpPlan()
}

// MailLink queues a link to sign in or to sign up, and returns the address in its clean form. An address
// that an account has gets a link to sign in either way, and any other gets none unless it signs up. The
// result does not tell these cases apart.
func (a *Auth) MailLink(ctx context.Context, purpose model.LinkPurpose, email string, from netip.Addr) (cleanEmail string, _ error) {
	if err := model.CleanAccountEmail(&email); err != nil {
		return "", model.Invalid("email", err.Error())
	}
	accounts, err := a.DB.AccountsWithEmail(ctx, email)
	if err != nil {
		return "", err
	}
	isKnown := len(accounts) > 0
	willSend := isKnown || purpose == model.ForSignUp
	if err := a.Limits.AllowMail(ctx, purpose, email, from, willSend); err != nil || !willSend {
		return email, err
	}
	kind := model.SignUpMail
	if isKnown {
		purpose, kind = model.ForSignIn, model.SignInMail
	}
	link := model.NewLink(purpose, a.Now())
	link.Email = email
	return email, a.DB.Transaction(ctx, func(q postgres.Queries) error {
		if err := q.AddLink(ctx, link); err != nil {
			return err
		}
		_, err := q.QueueMail(ctx, email, kind, link, a.Now())
		return err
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
	if err == nil && len(link.Accounts) == 0 && link.Purpose != model.ForSignUp {
		err = model.ErrLinkInvalid
	}
	return link, err
}

// SignInByLink consumes a link, and returns the secret of a new session in one of the address's accounts.
func (a *Auth) SignInByLink(ctx context.Context, secret, accountName string) (session string, _ error) {
	err := a.DB.Transaction(ctx, func(q postgres.Queries) error {
		link, err := q.ConsumeLink(ctx, secret, a.Now(), model.ForSignIn, model.ForSignUp)
		if err != nil {
			return err
		}
		accounts, err := q.AccountsWithEmail(ctx, link.Email)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(accounts, func(account model.Account) bool { return strings.EqualFold(account.Name, accountName) })
		if i < 0 {
			return model.Invalid("account", "choose one of the accounts of "+link.Email)
		}
		session, err = a.addSession(ctx, q, customerSession(accounts[i].ID, link.Email), PortalLifetime)
		return err
	})
	return session, err
}

// StartCustomerSession returns the secret of a new session for someone who has just proved their address.
func (a *Auth) StartCustomerSession(ctx context.Context, accountID int64, email string) (session string, _ error) {
	return a.createSession(ctx, customerSession(accountID, email), PortalLifetime)
}

func customerSession(accountID int64, email string) postgres.Session {
	return postgres.Session{Role: model.RoleCustomer, AccountID: accountID, Email: email}
}
