package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// PortalLink returns a link that opens an account's portal.
func (c *Control) PortalLink(ctx context.Context, actor model.Actor, accountName string, precondition Precondition) (link model.Link, err error) {
	_, err = c.writeAccount(ctx, actor, accountName, precondition, func(cs *changeSet, account model.Account) error {
		cs.tx.KeepRevision()
		cs.recordForAccount(account.ID, model.Create, model.KindPortalLink, account.Name, nil)
		link = model.NewLink(model.ForPortal, cs.now)
		link.AccountID = account.ID
		return cs.issueLink(ctx, link)
	})
	return link, err
}

// PasswordLink returns a link that sets an operator's password.
func (c *Control) PasswordLink(ctx context.Context, actor model.Actor, email string) (link model.Link, err error) {
	err = c.writeOperator(ctx, actor, email, func(cs *changeSet, operator model.Operator) error {
		cs.record(model.Update, model.KindOperator, operator.Email, []model.FieldChange{{Field: "password link", To: "issued"}})
		link, err = cs.passwordLink(ctx, operator)
		return err
	})
	return link, err
}

func (cs *changeSet) passwordLink(ctx context.Context, operator model.Operator) (model.Link, error) {
	link := model.NewLink(model.ForPassword, cs.now)
	link.OperatorID = operator.ID
	return link, cs.issueLink(ctx, link)
}

// issueLink stores a link that is valid only while the actor is an admin. It checks the role again,
// because the actor may have lost it while this write waited for the lock.
func (cs *changeSet) issueLink(ctx context.Context, link model.Link) error {
	link.Issuer = cs.actor.Principal
	if link.Issuer != (model.Principal{}) {
		admin, err := cs.tx.IsAdmin(ctx, link.Issuer)
		if err != nil {
			return err
		}
		if !admin {
			return model.NewError(model.ErrForbidden, cs.actor.Name+" is no longer an admin")
		}
	}
	return cs.tx.AddLink(ctx, link)
}
