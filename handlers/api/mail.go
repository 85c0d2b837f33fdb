package api

import (
	"context"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type testMailInput struct {
	Body struct {
		To string `json:"to" doc:"An email address"`
	}
}

func (h *Handler) registerMail() {
	handle(h, admins, operation("GET /mail", "list-mail", "List the mail of the last 7 days, newest first"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.Mail]], error) {
			return replyWith(h.Report.MailLog(ctx, actor, in.page()))
		})

	test := operation("POST /mail/test", "test-mail", "Send a test message; the list of mail shows the result")
	test.DefaultStatus = http.StatusAccepted
	handle(h, admins, test, func(ctx context.Context, actor model.Actor, in *testMailInput) (*reply[model.Mail], error) {
		return replyWith(h.Control.TestMail(ctx, actor, in.Body.To))
	})
}
