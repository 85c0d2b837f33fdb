package api

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// OperatorPath names an operator.
type OperatorPath struct {
	Email string `path:"email"`
}

type inviteInput struct {
	Body struct {
		Email string     `json:"email"`
		Role  model.Role `json:"role" doc:"admin or viewer"`
	}
}

type operatorRoleInput struct {
	OperatorPath
	Body struct {
		Role model.Role `json:"role" doc:"admin or viewer"`
	}
}

type link struct {
	URL       string    `json:"url" doc:"A URL that can be used only once"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (h *Handler) replyWithLink(created model.Link, err error) (*reply[link], error) {
	return replyWith(link{created.URL(h.PublicURL), created.ExpiresAt}, err)
}

func (h *Handler) registerOperators() {
	handle(h, viewers, operation("GET /operators", "list-operators", "List the operators"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.Operator]], error) {
			return replyWith(h.Report.Operators(ctx, actor, in.page()))
		})

	handle(h, admins, createOperation("POST /operators", "invite-operator", "Invite an operator; the link lets them join, and is mailed if the server sends mail"),
		func(ctx context.Context, actor model.Actor, in *inviteInput) (*reply[link], error) {
			return h.replyWithLink(h.Control.InviteOperator(ctx, actor, in.Body.Email, in.Body.Role))
		})

	handle(h, admins, operation("PATCH /operators/{email}", "update-operator", "Change an operator's role"),
		func(ctx context.Context, actor model.Actor, in *operatorRoleInput) (*reply[model.Operator], error) {
			return replyWith(h.Control.SetOperatorRole(ctx, actor, in.Email, in.Body.Role))
		})

	handle(h, admins, createOperation("POST /operators/{email}/password-links", "create-password-link", "Make a link that sets an operator's password, and mail it if the server sends mail"),
		func(ctx context.Context, actor model.Actor, in *OperatorPath) (*reply[link], error) {
			return h.replyWithLink(h.Control.PasswordLink(ctx, actor, in.Email))
		})

	handle(h, admins, operation("DELETE /operators/{email}", "delete-operator", "Remove an operator"),
		func(ctx context.Context, actor model.Actor, in *OperatorPath) (*struct{}, error) {
			return nil, h.Control.DeleteOperator(ctx, actor, in.Email)
		})
}
