package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// PortalLink returns a link that opens an account's portal.
func (c *Control) PortalLink(ctx context.Context, actor model.Actor, accountName string, precondition Precondition) (link model.Link, err error) {
	_, err = c.writeAccount(ctx, actor, accountName, precondition, func(d *draft, account model.Account) error {
		d.tx.KeepRevision()
		d.recordForAccount(account.ID, model.Create, model.KindPortalLink, account.Name, nil)
		link = model.NewLink(model.ForPortal, d.now)
		link.AccountID = account.ID
		return d.issueLink(ctx, link)
	})
	return link, err
}

// PasswordLink returns a link that sets an operator's password.
func (c *Control) PasswordLink(ctx context.Context, actor model.Actor, email string) (link model.Link, err error) {
	err = c.writeOperator(ctx, actor, email, func(d *draft, operator model.Operator) error {
		d.record(model.Update, model.KindOperator, operator.Email, []model.FieldChange{{Field: "password link", To: "issued"}})
		link, err = d.passwordLink(ctx, operator)
		return err
	})
	return link, err
}

func (d *draft) passwordLink(ctx context.Context, operator model.Operator) (model.Link, error) {
	link := model.NewLink(model.ForPassword, d.now)
	link.OperatorID = operator.ID
	return link, d.issueLink(ctx, link)
}

// issueLink stores a link that is valid only while the actor is an admin. It checks the role again,
// because the actor may have lost it while this write waited for the lock.
func (d *draft) issueLink(ctx context.Context, link model.Link) error {
	link.Issuer = d.actor.Principal
	if link.Issuer != (model.Principal{}) {
		admin, err := d.tx.IsAdmin(ctx, link.Issuer)
		if err != nil {
			return err
		}
		if !admin {
			return model.NewError(model.ErrForbidden, d.actor.Name+" is no longer an admin")
		}
	}
	return d.tx.AddLink(ctx, link)
}
