package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type createTokenInput struct {
	Body createTokenInputBody
}

// createTokenInputBody exists so that the OpenAPI schema keeps the name under which it was released.
type createTokenInputBody model.TokenInput

type tokenPath struct {
	Token string `path:"token"`
}

type tokenWithSecret struct {
	model.Token
	Secret string `json:"secret" doc:"The token's secret; it is shown only once"`
}

func (h *Handler) registerTokens() {
	handle(h, viewers, operation("GET /tokens", "list-tokens", "List the tokens"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.Token]], error) {
			return replyWith(h.Report.Tokens(ctx, actor, in.page()))
		})

	handle(h, admins, createOperation("POST /tokens", "create-token", "Create a token"),
		func(ctx context.Context, actor model.Actor, in *createTokenInput) (*reply[tokenWithSecret], error) {
			token, secret, err := h.Control.CreateToken(ctx, actor, model.TokenInput(in.Body))
			return replyWith(tokenWithSecret{token, secret}, err)
		})

	handle(h, admins, operation("DELETE /tokens/{token}", "delete-token", "Delete a token"),
		func(ctx context.Context, actor model.Actor, in *tokenPath) (*struct{}, error) {
			return nil, h.Control.DeleteToken(ctx, actor, in.Token)
		})
}
