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
		link, err = cs.newLinkFromActor(ctx, model.ForPortal)
		if err != nil {
			return err
		}
		link.AccountID = account.ID
		return cs.tx.AddLink(ctx, link)
	})
	return link, err
}

// PasswordLink returns a link that sets an operator's password, and mails it if the server sends mail. For an
// operator who has not joined, it renews the invitation, even without passwords.
func (c *Control) PasswordLink(ctx context.Context, actor model.Actor, email string) (link model.Link, err error) {
	err = c.writeOperator(ctx, actor, email, func(cs *changeSet, operator model.Operator) error {
		switch {
		case c.Passwords.Off && operator.Joined:
			return model.ErrPasswordsOff
		case operator.RoleFromGroup:
			return model.NewError(model.ErrConflict, "the operator "+operator.Email+" has their role from a group, and so can have no password")
		}
		cs.record(model.Update, model.KindOperator, operator.Email, []model.FieldChange{{Field: "password link", To: "issued"}})
		link, err = c.operatorLink(ctx, cs, operator)
		return err
	})
	return link, err
}

// operatorLink issues the link with which an operator joins, or sets a new password.
func (c *Control) operatorLink(ctx context.Context, cs *changeSet, operator model.Operator) (model.Link, error) {
	link, err := cs.newLinkFromActor(ctx, model.ForPassword)
	if err != nil {
		return model.Link{}, err
	}
	link.OperatorID = operator.ID
	if !c.SendsMail {
		return link, cs.tx.AddLink(ctx, link)
	}
	kind := model.OperatorMail
	if operator.Joined {
		kind = model.PasswordMail
	}
	return link, cs.tx.AddMailedLink(ctx, link, operator.Email, kind, cs.now)
}

// newLinkFromActor returns a link that is valid only while the actor keeps their role. It checks the role
// again, because the actor may have lost it while this write waited for the lock.
func (cs *changeSet) newLinkFromActor(ctx context.Context, purpose model.LinkPurpose) (model.Link, error) {
	link := model.NewLink(purpose, cs.now)
	link.Issuer = cs.actor.Principal
	if link.Issuer == (model.Principal{}) {
		return link, nil
	}
	hasRole, err := cs.tx.HasRole(ctx, link.Issuer, cs.actor.Role)
	if err != nil {
		return model.Link{}, err
	}
	if !hasRole {
		return model.Link{}, model.NewError(model.ErrForbidden, cs.actor.Name+" no longer has the role "+string(cs.actor.Role))
	}
	return link, nil
}
