package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Tokens lists the tokens by name.
func (r *Report) Tokens(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.Token], error) {
	return list(ctx, actor.MayView(), params, r.DB.Tokens)
}

// Token returns the token of that name.
func (r *Report) Token(ctx context.Context, actor model.Actor, name string) (model.Token, error) {
	if err := actor.MayView(); err != nil {
		return model.Token{}, err
	}
	return r.DB.Token(ctx, name)
}

// AuditLog lists the changes, newest first.
func (r *Report) AuditLog(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.AuditEntry], error) {
	return list(ctx, actor.MayView(), params, r.DB.AuditLog)
}

// Operators lists the operators by email address.
func (r *Report) Operators(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.Operator], error) {
	return list(ctx, actor.MayView(), params, r.DB.Operators)
}

// LapsedInvitations returns the IDs of those operators who have not joined, and whose link has expired or been revoked.
func (r *Report) LapsedInvitations(ctx context.Context, actor model.Actor, operators []model.Operator) (map[int64]bool, error) {
	if err := actor.MayView(); err != nil {
		return nil, err
	}
	lapsed := map[int64]bool{}
	for _, operator := range operators {
		if operator.Joined {
			continue
		}
		isValid, err := r.DB.HasValidLink(ctx, operator.ID, r.Now())
		if err != nil {
			return nil, err
		}
		if !isValid {
			lapsed[operator.ID] = true
		}
	}
	return lapsed, nil
}

// Operator returns the operator with that email address.
func (r *Report) Operator(ctx context.Context, actor model.Actor, email string) (model.Operator, error) {
	if err := actor.MayView(); err != nil {
		return model.Operator{}, err
	}
	return r.DB.Operator(ctx, email)
}
