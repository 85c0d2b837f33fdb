package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

// AccountPath names an account.
type AccountPath struct {
	Account string `path:"account"`
}

type accountPageInput struct {
	AccountPath
	Paging
}

type listAccountsInput struct {
	Paging
	Plan       string `query:"plan" maxLength:"64" doc:"Return only the accounts on the plan with exactly this name"`
	ExternalID string `query:"external_id" maxLength:"256" doc:"Return only the account with exactly this external id"`
}

// Resolve rejects an empty external ID. Ignoring it would list all accounts, and the caller would mistake the first for
// the match.
func (in *listAccountsInput) Resolve(ctx huma.Context) []error {
	if address := ctx.URL(); in.ExternalID == "" && address.Query().Has("external_id") {
		return []error{&huma.ErrorDetail{Location: "query.external_id", Message: "needs a value; leave it out to list all accounts"}}
	}
	return nil
}

func (in *listAccountsInput) page() model.ListParams {
	page := in.Paging.page()
	page.Plan, page.ExternalID = in.Plan, in.ExternalID
	return page
}

type createAccountInput struct {
	Body model.AccountChange
}

type accountWriteInput struct {
	AccountPath
	Conditional
}

// accountBodyInput is the input of a write that sends a body to an account's route.
type accountBodyInput[Body any] struct {
	AccountPath
	Conditional
	Body Body
}

type accountDetail struct {
	model.Account
	AnchorPendingUntil time.Time           `json:"anchor_pending_until,omitzero" doc:"Set while billing or a quota is still in a month that began under a previous billing anchor or time zone"`
	Keys               []report.Key        `json:"keys" doc:"The account's first 100 keys; list the account's keys to get all of them"`
	Secrets            []control.NewSecret `json:"secrets,omitempty" doc:"The secrets that this call generated for new keys; they are shown only once"`
}

func (h *Handler) registerAccounts() {
	handle(h, accountViewers, operation("GET /accounts", "list-accounts", "List the accounts, with their current billing period"),
		func(ctx context.Context, actor model.Actor, in *listAccountsInput) (*reply[report.List[model.AccountSummary]], error) {
			return replyWith(h.Report.Accounts(ctx, actor, in.page()))
		})

	handle(h, provisioners, createOperation("POST /accounts", "create-account", "Create an account"),
		func(ctx context.Context, actor model.Actor, in *createAccountInput) (*replyWithETag[accountDetail], error) {
			account, secrets, err := h.Control.CreateAccount(ctx, actor, in.Body)
			return h.accountReply(ctx, actor, account, secrets, err)
		})

	handle(h, accountViewers, operation("GET /accounts/{account}", "get-account", "Read an account"),
		func(ctx context.Context, actor model.Actor, in *AccountPath) (*replyWithETag[accountDetail], error) {
			account, err := h.Report.Account(ctx, actor, in.Account)
			return h.accountReply(ctx, actor, account, nil, err)
		})

	handle(h, provisioners, operation("PATCH /accounts/{account}", "update-account", "Change the fields given; null restores a default"),
		func(ctx context.Context, actor model.Actor, in *accountBodyInput[model.AccountChange]) (*replyWithETag[accountDetail], error) {
			// Usage that is not yet flushed can decide whether the change waits for the end of the month, and when that
			// month ends.
			if in.Body.BillingAnchor.Present || in.Body.TimeZone.Present || in.Body.NextPlan.Value.IsAtPeriodEnd() {
				if err := h.Report.Recorder.SyncIfQuiet(ctx); err != nil {
					return nil, err
				}
			}
			account, secrets, err := h.Control.UpdateAccount(ctx, actor, in.Account, in.Body, in.IfMatch)
			return h.accountReply(ctx, actor, account, secrets, err)
		})

	handle(h, provisioners, operation("POST /accounts/{account}/overrides", "add-override", "Add an override, and keep the existing ones"),
		func(ctx context.Context, actor model.Actor, in *accountBodyInput[model.OverrideInput]) (*replyWithETag[accountDetail], error) {
			account, err := h.Control.AddOverride(ctx, actor, in.Account, in.Body, in.IfMatch)
			return h.accountReply(ctx, actor, account, nil, err)
		})

	handle(h, provisioners, operation("POST /accounts/{account}/top-ups", "top-up", "Add to a quota until its current period ends"),
		func(ctx context.Context, actor model.Actor, in *accountBodyInput[model.TopUp]) (*replyWithETag[accountDetail], error) {
			account, err := h.Control.TopUp(ctx, actor, in.Account, in.Body, in.IfMatch)
			return h.accountReply(ctx, actor, account, nil, err)
		})

	handle(h, admins, operation("DELETE /accounts/{account}", "delete-account", "Delete an account with its keys and usage"),
		func(ctx context.Context, actor model.Actor, in *accountWriteInput) (*struct{}, error) {
			return nil, h.Control.DeleteAccount(ctx, actor, in.Account, in.IfMatch)
		})
}

// accountReply adds the keys and any pending anchor to an account. It passes on a non-nil err.
func (h *Handler) accountReply(
	ctx context.Context, actor model.Actor, account model.Account, secrets []control.NewSecret, err error,
) (*replyWithETag[accountDetail], error) {
	if err != nil {
		return nil, err
	}
	h.Control.LinkResponseToAccount(ctx, account.Name)
	pendingUntil, err := h.Report.AnchorPendingUntil(ctx, actor, &account)
	if err != nil {
		return nil, err
	}
	keys, err := h.Report.AccountKeys(ctx, actor, account.Name, model.ListParams{Limit: 100})
	return withETag(accountDetail{Account: account, AnchorPendingUntil: pendingUntil, Keys: keys.Items, Secrets: secrets}, account.Revision), err
}
