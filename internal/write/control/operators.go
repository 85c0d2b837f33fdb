package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// SetOperatorRole changes an operator's role, also in their open sessions. Demoting an admin revokes
// the links that they issued.
func (c *Control) SetOperatorRole(ctx context.Context, actor model.Actor, email string, role model.Role) (saved model.Operator, err error) {
	err = c.writeOperator(ctx, actor, email, func(cs *changeSet, operator model.Operator) error {
		if operator.RoleFromGroup {
			return model.NewError(model.ErrConflict, "the operator "+operator.Email+" has their role from a group; change their groups at the identity provider")
		}
		saved, err = cs.setRole(ctx, operator, role)
		return err
	})
	return saved, err
}

func (cs *changeSet) setRole(ctx context.Context, operator model.Operator, role model.Role) (model.Operator, error) {
	saved := operator
	saved.Role = role
	if err := saved.Normalize(); err != nil {
		return saved, err
	}
	if fields, changed := describe.Compare(&operator, &saved); changed {
		cs.record(model.Update, model.KindOperator, saved.Email, fields)
	}
	if _, err := cs.tx.SaveOperator(ctx, saved); err != nil || saved.Role == model.RoleAdmin {
		return saved, err
	}
	return saved, cs.tx.RevokeLinksIssuedBy(ctx, saved.ID)
}

// DeleteOperator deletes an operator with their sessions and the links that they issued.
func (c *Control) DeleteOperator(ctx context.Context, actor model.Actor, email string) error {
	return c.writeOperator(ctx, actor, email, func(cs *changeSet, operator model.Operator) error { return cs.deleteOperator(ctx, operator) })
}

func (cs *changeSet) deleteOperator(ctx context.Context, operator model.Operator) error {
	cs.record(model.Delete, model.KindOperator, operator.Email, describe.Diff(&operator, nil))
	return cs.tx.DeleteOperator(ctx, operator.ID)
}

// writeOperator runs an edit of an operator, and fails if the edit removes the last admin.
func (c *Control) writeOperator(ctx context.Context, actor model.Actor, email string, edit func(*changeSet, model.Operator) error) error {
	_, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		operator, err := cs.tx.Operator(ctx, email)
		if err != nil {
			return err
		}
		if err := edit(cs, operator); err != nil {
			return err
		}
		admins, err := cs.tx.CountAdmins(ctx)
		if err == nil && admins == 0 && operator.Role == model.RoleAdmin && operator.Joined {
			return model.NewError(model.ErrConflict, operator.Email+" is the only admin; another must join first")
		}
		return err
	})
	return err
}
