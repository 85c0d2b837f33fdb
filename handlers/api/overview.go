package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

func (h *Handler) registerOverview() {
	handle(h, viewers, operation("GET /overview", "get-overview", "Read the state of the installation, with its last hour"),
		func(ctx context.Context, actor model.Actor, _ *struct{}) (*reply[report.Overview], error) {
			return replyWith(h.Report.Overview(ctx, actor))
		})

	handle(h, viewers, operation("GET /try", "try-check", "Test a check for a named key, without charging it"),
		func(ctx context.Context, actor model.Actor, in *report.Trial) (*reply[report.TrialResult], error) {
			return replyWith(h.Report.Try(ctx, actor, *in))
		})

	handle(h, viewers, operation("GET /audit", "list-audit", "List the changes, newest first"),
		func(ctx context.Context, actor model.Actor, in *accountFilterInput) (*reply[report.List[model.AuditEntry]], error) {
			return replyWith(h.Report.AuditLog(ctx, actor, in.page()))
		})
}
