package api

import (
	"context"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type addCreditInput struct {
	AccountPath
	Body model.CreditInput
}

type creditReply struct {
	Status int
	Body   model.Credit
}

func (h *Handler) registerCredits() {
	handle(h, provisioners, createOperation("POST /accounts/{account}/credits", "add-credit", "Add a credit to the balance; repeating its id changes nothing and returns 200"),
		func(ctx context.Context, actor model.Actor, in *addCreditInput) (*creditReply, error) {
			credit, added, err := h.Control.AddCredit(ctx, actor, in.Account, in.Body)
			if added {
				return &creditReply{http.StatusCreated, credit}, err
			}
			return &creditReply{http.StatusOK, credit}, err
		})
	responses := h.api.OpenAPI().Paths["/accounts/{account}/credits"].Post.Responses
	repeated := *responses["201"]
	repeated.Description = "The id was credited before, and nothing has changed"
	responses["200"] = &repeated

	handle(h, accountViewers, operation("GET /accounts/{account}/credits", "list-credits", "List an account's credits, newest first"),
		func(ctx context.Context, actor model.Actor, in *accountPageInput) (*reply[report.List[model.Credit]], error) {
			return replyWith(h.Report.Credits(ctx, actor, in.Account, in.page()))
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/balance", "get-balance", "Read an account's balance"),
		func(ctx context.Context, actor model.Actor, in *AccountPath) (*reply[model.Balance], error) {
			return replyWith(h.Report.Balance(ctx, actor, in.Account))
		})
}
