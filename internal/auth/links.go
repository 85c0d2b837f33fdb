package auth

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// StartupLink returns the link that the server prints at startup, which opens a demo or creates the
// first operator. Outside a demo, no link is needed once an admin has joined, or if only a group can admit one.
func (a *Auth) StartupLink(ctx context.Context, demo bool) (_ model.Link, needed bool, _ error) {
	link := model.NewLink(model.ForDemo, a.Now())
	if !demo {
		if a.Passwords.Off && a.SSO.HasAdminGroup() {
			return model.Link{}, false, nil
		}
		if admins, err := a.DB.CountAdmins(ctx); err != nil || admins > 0 {
			return model.Link{}, false, err
		}
		link = model.NewLink(model.ForFirstOperator, a.Now())
	}
	return link, true, a.DB.AddLink(ctx, link)
}

// RedeemLink consumes a link to a demo or a portal, and returns the secret of a new session.
func (a *Auth) RedeemLink(ctx context.Context, secret string, purpose model.LinkPurpose) (session string, _ error) {
	err := a.DB.Transaction(ctx, func(q postgres.Queries) error {
		link, err := q.ConsumeLink(ctx, secret, a.Now(), purpose)
		if err != nil {
			return err
		}
		if purpose == model.ForDemo {
			session, err = a.addSession(ctx, q, postgres.Session{Role: model.RoleAdmin}, ConsoleLifetime)
		} else {
			session, err = a.addSession(ctx, q, postgres.Session{Role: model.RoleCustomer, AccountID: link.AccountID, Issuer: link.Issuer}, PortalLifetime)
		}
		return err
	})
	return session, err
}

// Invitee returns the operator whose password a link sets, without consuming the link. For the link
// that creates the first operator, it returns the zero Operator.
func (a *Auth) Invitee(ctx context.Context, secret string) (model.Operator, error) {
	link, err := a.DB.Link(ctx, secret, a.Now(), model.ForFirstOperator, model.ForPassword)
	if err != nil || link.Purpose == model.ForFirstOperator {
		return model.Operator{}, err
	}
	return a.DB.OperatorByID(ctx, link.OperatorID)
}
