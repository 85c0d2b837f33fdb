package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// InviteOperator creates an operator, and returns the link with which they join. It mails the link
// if the server sends mail.
func (c *Control) InviteOperator(ctx context.Context, actor model.Actor, email string, role model.Role) (link model.Link, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		link, err = c.invite(ctx, cs, email, role)
		return err
	})
	return link, err
}

// ReinviteAdmin is like [Control.InviteOperator], but first deletes any operator with the address, even
// the last admin. It lets anyone with access to the database recover from a lockout.
func (c *Control) ReinviteAdmin(ctx context.Context, actor model.Actor, email string) (link model.Link, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		former, err := cs.tx.Operator(ctx, email)
		if err == nil {
			err = cs.deleteOperator(ctx, former)
		}
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		// No admin may be left who has joined, so an old link for the first operator could work again.
		if err := cs.tx.RevokeFirstOperatorLinks(ctx); err != nil {
			return err
		}
		link, err = c.invite(ctx, cs, email, model.RoleAdmin)
		return err
	})
	return link, err
}

func (c *Control) invite(ctx context.Context, cs *changeSet, email string, role model.Role) (_ model.Link, err error) {
	operator := model.Operator{Email: email, Role: role, CreatedAt: cs.now}
	if err := operator.Normalize(); err != nil {
		return model.Link{}, err
	}
	if _, err := cs.tx.Operator(ctx, operator.Email); err == nil {
		return model.Link{}, model.NewError(model.ErrConflict, fmt.Sprintf("%s is already an operator", operator.Email))
	} else if !errors.Is(err, model.ErrNotFound) {
		return model.Link{}, err
	}
	cs.record(model.Create, model.KindOperator, operator.Email, describe.Diff(nil, &operator))
	if operator.ID, err = cs.tx.SaveOperator(ctx, operator); err != nil {
		return model.Link{}, err
	}
	return c.operatorLink(ctx, cs, operator)
}

// AcceptInvitation consumes a link and sets the operator's password. The link is the only authorisation
// needed. The email address is used only when the link creates the first operator.
func (c *Control) AcceptInvitation(ctx context.Context, secret, email, password string) (operator model.Operator, _ error) {
	if c.Passwords.Off {
		return model.Operator{}, model.ErrPasswordsOff
	}
	_, err := c.commit(ctx, model.Actor{}, func(cs *changeSet) error {
		link, err := cs.tx.ConsumeLink(ctx, secret, cs.now, model.ForFirstOperator, model.ForPassword)
		if err != nil {
			return err
		}
		var problems model.Problems
		if link.Purpose == model.ForFirstOperator {
			operator = model.Operator{Email: email, Role: model.RoleAdmin, CreatedAt: cs.now}
			problems.Add("", operator.Normalize())
		} else if operator, err = cs.tx.OperatorByID(ctx, link.OperatorID); err != nil {
			return err
		}
		hash, err := c.Passwords.Hash(password)
		problems.Add("", err)
		if len(problems) > 0 {
			return problems
		}
		if operator.ID, err = cs.tx.SaveOperator(ctx, operator); err != nil {
			return err
		}
		cs.actor.Name = operator.Email
		cs.record(model.Update, model.KindOperator, operator.Email, []model.FieldChange{{Field: "password", To: "set"}})
		return cs.tx.SetPassword(ctx, operator.ID, hash)
	})
	return operator, err
}

// InviteFirstOperator consumes the link that creates the first operator, for an installation without
// passwords. The admin that it creates joins by single sign-on, and replaces any who were invited
// before, since their address may have been mistyped.
func (c *Control) InviteFirstOperator(ctx context.Context, secret, email string) error {
	_, err := c.commit(ctx, model.Actor{Name: "the first link"}, func(cs *changeSet) error {
		if _, err := cs.tx.ConsumeLink(ctx, secret, cs.now, model.ForFirstOperator); err != nil {
			return err
		}
		operators, err := cs.tx.Operators(ctx, model.ListParams{})
		if err != nil {
			return err
		}
		// Every admin here is only invited: the link would not work if one had joined.
		for _, operator := range operators {
			if operator.Role != model.RoleAdmin {
				continue
			}
			if err := cs.deleteOperator(ctx, operator); err != nil {
				return err
			}
		}
		_, err = c.invite(ctx, cs, email, model.RoleAdmin)
		return err
	})
	return err
}
