package control

import (
	"context"
	"errors"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

var ssoActor = model.Actor{Name: "single sign-on", Role: model.RoleAdmin}

// AdmitOperator returns the operator for a person whom the provider has identified. At their first sign-in
// it binds their invitation or, if a group admits them, creates the operator. A role that comes from a group is
// updated at every sign-in, and the operator is removed once they are in neither group.
func (c *Control) AdmitOperator(ctx context.Context, identity model.Identity) (operator model.Operator, _ error) {
	var isRemoved bool
	_, err := c.commit(ctx, ssoActor, func(cs *changeSet) (err error) {
		cs.tx.KeepRevision()
		operator, err = cs.tx.OperatorByIdentity(ctx, identity)
		switch {
		case errors.Is(err, model.ErrNotFound):
			operator, err = cs.bindOperator(ctx, identity)
		case err != nil:
			return err
		case operator.RoleFromGroup && identity.GroupRole == "":
			isRemoved = true // Returning an error here would roll the deletion back.
			return cs.deleteOperator(ctx, operator)
		case operator.RoleFromGroup:
			operator, err = cs.setRole(ctx, operator, identity.GroupRole)
		}
		if err != nil || operator.Role != model.RoleAdmin {
			return err
		}
		// A change of groups can remove even the last admin, and must not revive a link for the first operator.
		return cs.tx.RevokeFirstOperatorLinks(ctx)
	})
	if err == nil && isRemoved {
		err = model.NewError(model.ErrForbidden, "you are no longer in a group that may use this console")
	}
	if errors.Is(err, model.ErrForbidden) {
		c.Log.Warn("single sign-on refused someone", "email", identity.Email, "verified", identity.EmailVerified,
			"has_groups_claim", identity.Groups != nil, "groups", identity.Groups, "cause", err)
	}
	return operator, err
}

func (cs *changeSet) bindOperator(ctx context.Context, identity model.Identity) (model.Operator, error) {
	refuse := func(reason string) (model.Operator, error) {
		return model.Operator{}, model.NewError(model.ErrForbidden, reason)
	}
	email := identity.Email
	if model.CleanEmail(&email) != nil {
		return refuse("the identity provider sent no email address for you; it must send the claim email")
	}
	operator, isInvited, err := cs.invitationOf(ctx, email)
	switch {
	case err != nil:
		return operator, err
	case !isInvited && identity.GroupRole != "":
		operator = model.Operator{Email: email, Role: identity.GroupRole, RoleFromGroup: true, CreatedAt: cs.now}
		cs.record(model.Create, model.KindOperator, email, describe.Diff(nil, &operator))
		if operator.ID, err = cs.tx.SaveOperator(ctx, operator); err != nil {
			return operator, err
		}
	case !identity.EmailVerified && identity.GroupRole != "":
		return refuse("the identity provider has not verified " + email + ", which is an operator's address; once an admin has removed that operator, your group admits you")
	case !identity.EmailVerified: // An outsider who claims an address must not learn whether it is an operator's.
		return refuse("the identity provider has not verified " + email + ", so no invitation can be matched to you")
	case !isInvited:
		return refuse("the address " + email + " has no invitation that is still valid, and you are in no group that may use this console; ask an admin to invite you")
	case operator.UsesSSO:
		return refuse("the operator " + email + " is bound to another identity; an admin must remove that operator first")
	default:
		cs.actor.Name = email
		cs.record(model.Update, model.KindOperator, email, []model.FieldChange{{Field: "single sign-on", To: "bound"}})
	}
	if err := cs.tx.UseFeature(ctx, model.FeatureSingleSignOn); err != nil {
		return operator, err
	}
	return operator, cs.tx.BindOperator(ctx, operator.ID, identity)
}

// invitationOf finds the operator with an address. An operator who has not joined is found only while their
// invitation link is valid.
func (cs *changeSet) invitationOf(ctx context.Context, email string) (_ model.Operator, found bool, _ error) {
	operator, err := cs.tx.Operator(ctx, email)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return operator, false, nil
	case err != nil || operator.Joined:
		return operator, true, err
	}
	found, err = cs.tx.HasValidLink(ctx, operator.ID, cs.now)
	return operator, found, err
}
