package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// KeyPath names a key.
type KeyPath struct {
	Account string `path:"account"`
	Key     string `path:"key"`
}

// keyBodyInput is the input of a write that sends a body to a key's route.
type keyBodyInput[Body any] struct {
	KeyPath
	Conditional
	Body Body
}

type rotation struct {
	OverlapSeconds int64 `json:"overlap_seconds,omitempty" doc:"How many seconds the old secret keeps working"`
}

type revokeKeyInput struct {
	KeyPath
	Conditional
}

type lookUpKeyInput struct {
	Body struct {
		Secret string `json:"secret"`
	}
}

type keyWithSecret struct {
	report.Key
	Secret string `json:"secret,omitempty" doc:"The key's secret, if one was generated; it is shown only once"`
}

func (h *Handler) registerKeys() {
	handle(h, viewers, operation("GET /keys", "list-keys", "List every account's keys, with their last 24 hours"),
		func(ctx context.Context, actor model.Actor, in *accountFilterInput) (*reply[report.List[report.KeySummary]], error) {
			return replyWith(h.Report.Keys(ctx, actor, in.page()))
		})

	handle(h, viewers, operation("POST /keys/lookup", "look-up-key", "Find the key that has or had a secret"),
		func(ctx context.Context, actor model.Actor, in *lookUpKeyInput) (*reply[report.SecretOwner], error) {
			owner, err := h.Report.KeyBySecret(ctx, actor, in.Body.Secret)
			h.Control.LinkResponseToAccount(ctx, owner.Account)
			return replyWith(owner, err)
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/keys", "list-account-keys", "List an account's keys"),
		func(ctx context.Context, actor model.Actor, in *accountPageInput) (*reply[report.List[report.Key]], error) {
			return replyWith(h.Report.AccountKeys(ctx, actor, in.Account, in.page()))
		})

	handle(h, provisioners, createOperation("POST /accounts/{account}/keys", "create-key", "Create a key"),
		func(ctx context.Context, actor model.Actor, in *accountBodyInput[model.KeyChange]) (*replyWithETag[keyWithSecret], error) {
			key, secret, err := h.Control.CreateKey(ctx, actor, in.Account, in.Body, in.IfMatch)
			return withETag(keyWithSecret{h.Report.KeyWithStatus(key), secret}, key.Revision), err
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/keys/{key}", "get-key", "Read a key"),
		func(ctx context.Context, actor model.Actor, in *KeyPath) (*replyWithETag[report.Key], error) {
			key, err := h.Report.Key(ctx, actor, model.KeyName(*in))
			return withETag(key, key.Revision), err
		})

	handle(h, provisioners, operation("PATCH /accounts/{account}/keys/{key}", "update-key", "Change, restrict or pause a key"),
		func(ctx context.Context, actor model.Actor, in *keyBodyInput[model.KeyChange]) (*replyWithETag[report.Key], error) {
			key, err := h.Control.UpdateKey(ctx, actor, model.KeyName(in.KeyPath), in.Body, in.IfMatch)
			return withETag(h.Report.KeyWithStatus(key), key.Revision), err
		})

	handle(h, provisioners, operation("POST /accounts/{account}/keys/{key}/rotate", "rotate-key", "Give a key a new secret; its counters stay"),
		func(ctx context.Context, actor model.Actor, in *keyBodyInput[*rotation]) (*replyWithETag[keyWithSecret], error) {
			if in.Body == nil {
				in.Body = new(rotation)
			}
			key, secret, err := h.Control.RotateKey(ctx, actor, model.KeyName(in.KeyPath), in.Body.OverlapSeconds, in.IfMatch)
			return withETag(keyWithSecret{h.Report.KeyWithStatus(key), secret}, key.Revision), err
		})

	handle(h, provisioners, operation("DELETE /accounts/{account}/keys/{key}", "revoke-key", "Revoke a key; its history stays"),
		func(ctx context.Context, actor model.Actor, in *revokeKeyInput) (*struct{}, error) {
			return nil, h.Control.RevokeKey(ctx, actor, model.KeyName(in.KeyPath), in.IfMatch)
		})
}
