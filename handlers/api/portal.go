package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

type requestPath struct {
	ID int64 `path:"id"`
}

type grantInput struct {
	ID          int64  `path:"id"`
	CurrentPlan string `query:"current_plan" maxLength:"64" doc:"The plan that the account is expected to be on; if it is on another, the response is 412"`
}

// upgradeRequestBody is a [model.UpgradeRequest] whose amount may be money.
type upgradeRequestBody struct {
	model.UpgradeRequest
	Amount model.AmountText `json:"amount,omitempty"`
}

func (h *Handler) resolveUpgradeRequest(ctx context.Context, actor model.Actor, account string, body upgradeRequestBody) (model.UpgradeRequest, error) {
	upgrade := body.UpgradeRequest
	subject, err := h.Report.Subject(ctx, actor, model.KeyName{Account: account})
	if err != nil || body.Amount == "" {
		return upgrade, err
	}
	currency, err := h.Report.Currency(ctx)
	if err != nil {
		return upgrade, err
	}
	if upgrade.Amount, err = currency.ParseUnit(subject.Plan().CountsOf(upgrade.Rule), body.Amount); err != nil {
		return upgrade, model.Invalid("amount", err.Error())
	}
	return upgrade, nil
}

func (h *Handler) registerPortal() {
	handle(h, provisioners, createOperation("POST /accounts/{account}/portal-links", "create-portal-link", "Make a link that opens an account's portal"),
		func(ctx context.Context, actor model.Actor, in *accountWriteInput) (*reply[link], error) {
			return h.replyWithLink(h.Control.PortalLink(ctx, actor, in.Account, in.IfMatch))
		})

	handle(h, viewers, operation("GET /requests", "list-requests", "List the upgrade requests, pending ones first"),
		func(ctx context.Context, actor model.Actor, in *accountFilterInput) (*reply[report.List[model.Request]], error) {
			return replyWith(h.Report.Requests(ctx, actor, "", in.page()))
		})

	handle(h, provisioners, createOperation("POST /accounts/{account}/requests", "create-request", "Ask for another plan or more quota, as a customer would"),
		func(ctx context.Context, actor model.Actor, in *accountBodyInput[upgradeRequestBody]) (*reply[model.Request], error) {
			upgrade, err := h.resolveUpgradeRequest(ctx, actor, in.Account, in.Body)
			if err != nil {
				return nil, err
			}
			return replyWith(h.Control.CreateRequest(ctx, actor, in.Account, upgrade, in.IfMatch))
		})

	handle(h, admins, operation("POST /requests/{id}/grant", "grant-request", "Grant a pending request"),
		func(ctx context.Context, actor model.Actor, in *grantInput) (*reply[model.Request], error) {
			request, _, err := h.Control.Grant(ctx, actor, in.ID, control.GrantOptions{CurrentPlan: in.CurrentPlan})
			return replyWith(request, err)
		})

	handle(h, admins, operation("POST /requests/{id}/decline", "decline-request", "Decline a pending request"),
		func(ctx context.Context, actor model.Actor, in *requestPath) (*reply[model.Request], error) {
			return replyWith(h.Control.Decline(ctx, actor, in.ID))
		})
}
