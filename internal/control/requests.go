package control

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// Ask files a customer's request. One for a plan, and one for each quota, can
// be pending at a time.
func (c *Control) Ask(ctx context.Context, actor model.Actor, accountName string, wish model.Wish, expect Expect) (request model.Request, err error) {
	_, err = c.manage(ctx, actor, accountName, func(d *draft, account *model.Account) error {
		if err := expect.check(model.KindAccount, account.Revision); err != nil {
			return err
		}
		if err := wish.Normalize(d.planOf(account), d.plans); err != nil {
			return err
		}
		earlier, err := d.tx.Requests(ctx, account.ID, postgres.Page{Limit: model.MaxRules + 1})
		if err != nil {
			return err
		}
		for _, other := range earlier {
			if other.Status == model.Pending && other.Rule == wish.Rule {
				return model.Refusal(model.ErrConflict, fmt.Sprintf("an earlier request is still waiting for an answer (%s)", other.Summary()))
			}
		}
		request = model.Request{Account: account.Name, Wish: wish, Status: model.Pending, CreatedAt: d.now}
		d.recordOf(account.ID, model.Create, model.KindRequest, account.Name, []model.FieldChange{{Field: "asks", To: wish.Summary()}})
		if request.ID, err = d.tx.AddRequest(ctx, account.ID, request); err != nil {
			return err
		}
		return d.tx.Raise(ctx, []model.Finding{request.Finding(account.ID)})
	})
	return request, err
}

// Decide grants a pending request, which also carries it out, or declines it.
func (c *Control) Decide(ctx context.Context, actor model.Actor, id int64, status model.RequestStatus) (request model.Request, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		if request, err = d.tx.Request(ctx, id); err != nil {
			return err
		}
		if request.Status != model.Pending {
			return model.Refusal(model.ErrConflict, fmt.Sprintf("the request has been %s already", request.Status))
		}
		account, err := d.tx.Account(ctx, request.Account)
		if err != nil {
			return err
		}
		request.Status, request.DecidedAt = status, d.now
		d.recordOf(account.ID, model.Update, model.KindRequest, request.Account,
			[]model.FieldChange{{Field: request.Summary(), From: string(model.Pending), To: string(status)}})
		if status == model.Granted {
			if err := c.carryOut(ctx, d, account, request); err != nil {
				return err
			}
		}
		return d.tx.SaveDecision(ctx, request)
	})
	return request, err
}

func (c *Control) carryOut(ctx context.Context, d *draft, account model.Account, request model.Request) (err error) {
	if request.Plan != "" {
		_, err = d.putAccount(account, model.AccountChange{Plan: model.Give(request.Plan)}, nil, "")
	} else {
		_, err = c.topUp(ctx, d, account, request.Rule, request.Amount)
	}
	return err
}
