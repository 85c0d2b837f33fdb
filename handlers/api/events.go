package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

func (h *Handler) registerEvents() {
	handle(h, viewers, operation("GET /events", "list-events", "List the events, newest first"),
		func(ctx context.Context, actor model.Actor, in *accountFilterInput) (*reply[report.List[model.Event]], error) {
			return replyWith(h.Report.Events(ctx, actor, "", in.page()))
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/events", "list-account-events", "List an account's events, newest first"),
		func(ctx context.Context, actor model.Actor, in *accountPageInput) (*reply[report.List[model.Event]], error) {
			return replyWith(h.Report.Events(ctx, actor, in.Account, in.page()))
		})
}
