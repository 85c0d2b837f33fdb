package control

import (
	"context"
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// CreateRequest stores a customer's upgrade request. An account can have one pending request for a
// plan, and one for each quota.
func (c *Control) CreateRequest(
	ctx context.Context, actor model.Actor, accountName string, upgrade model.UpgradeRequest, precondition Precondition,
) (request model.Request, err error) {
	_, err = c.writeAsOwner(ctx, actor, accountName, func(cs *changeSet, account *model.Account) error {
		if err := precondition.check(model.KindAccount, account.Revision); err != nil {
			return err
		}
		plan := cs.planOf(account)
		if err := upgrade.Normalize(plan, cs.plans); err != nil {
			return err
		}
		earlier, err := cs.tx.Requests(ctx, account.ID, model.ListParams{Limit: model.MaxRules + 1})
		if err != nil {
			return err
		}
		for _, other := range earlier {
			if other.Status == model.Pending && other.Rule == upgrade.Rule {
				return model.NewError(model.ErrConflict, fmt.Sprintf("an earlier request is still pending: %s", describe.Upgrade(&other)))
			}
		}
		request = model.Request{Account: account.Name, UpgradeRequest: upgrade, Status: model.Pending, CreatedAt: cs.now, FromPlan: account.Plan, CurrentPlan: account.Plan}
		if upgrade.Plan == "" {
			request.Measure, request.By = plan.Measure(upgrade.Rule, cs.currency), plan.Rule(upgrade.Rule).By
		}
		cs.recordForAccount(account.ID, model.Create, model.KindRequest, account.Name, []model.FieldChange{{Field: "asks", To: describe.Upgrade(&request)}})
		if request.ID, err = cs.tx.AddRequest(ctx, account.ID, request); err != nil {
			return err
		}
		return cs.tx.RaiseEvents(ctx, []model.EventCandidate{requestEvent(&request, account.ID)})
	})
	return request, err
}

func requestEvent(r *model.Request, accountID int64) model.EventCandidate {
	data := model.EventData{Summary: "Requested " + requested(r), Request: &model.CreatedRequest{ID: r.ID, UpgradeRequest: r.UpgradeRequest}}
	return model.EventCandidate{
		Event:     model.Event{Type: model.RequestCreated, At: r.CreatedAt, Data: data},
		AccountID: accountID, Topic: fmt.Sprint("request ", r.ID), Until: r.CreatedAt,
	}
}

func decisionEvent(r *model.Request, accountID int64) model.EventCandidate {
	data := model.EventData{
		Summary: fmt.Sprintf("Request %s: %s", r.Status, requested(r)),
		Request: &model.CreatedRequest{ID: r.ID, UpgradeRequest: r.UpgradeRequest, Status: r.Status},
	}
	event := model.EventCandidate{
		Event:     model.Event{Type: model.RequestDecided, At: r.DecidedAt, Data: data},
		AccountID: accountID, Topic: fmt.Sprint("decision ", r.ID), MailTopic: "decision", Until: r.DecidedAt,
	}
	if r.Plan != "" {
		event.MailTopic = planMailTopic
	}
	return event
}

// requested names what a request asks for.
func requested(r *model.Request) string {
	if r.Plan != "" {
		return "the plan " + r.Plan
	}
	return describe.Upgrade(r)
}

// GrantOptions say how a request is granted.
type GrantOptions struct {
	// CurrentPlan, unless empty, is the plan that the account must be on. Otherwise the
	// error is [model.ErrStale].
	CurrentPlan string
	// DryRun and Reviewed are as in [PlanOptions].
	DryRun   bool
	Reviewed *string
}

// Grant grants a pending request, and applies its plan change or top-up.
func (c *Control) Grant(ctx context.Context, actor model.Actor, id int64, options GrantOptions) (model.Request, model.Effects, error) {
	return c.decideRequest(ctx, actor, id, model.Granted, options)
}

// Decline declines a pending request.
func (c *Control) Decline(ctx context.Context, actor model.Actor, id int64) (model.Request, error) {
	request, _, err := c.decideRequest(ctx, actor, id, model.Declined, GrantOptions{})
	return request, err
}

func (c *Control) decideRequest(
	ctx context.Context, actor model.Actor, id int64, status model.RequestStatus, options GrantOptions,
) (request model.Request, _ model.Effects, _ error) {
	currentPlan := strings.TrimSpace(options.CurrentPlan)
	outcome, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) (err error) {
		cs.dryRun, cs.reviewedDigest = options.DryRun, options.Reviewed
		if request, err = cs.tx.Request(ctx, id); err != nil {
			return err
		}
		if request.Status != model.Pending {
			return model.NewError(model.ErrConflict, fmt.Sprintf("the request has already been %s", request.Status))
		}
		account, err := cs.tx.Account(ctx, request.Account)
		if err != nil {
			return err
		}
		if currentPlan != "" && !strings.EqualFold(currentPlan, account.Plan) {
			return model.NewError(model.ErrStale, fmt.Sprintf("the account is now on the plan %q, not %.80q", account.Plan, currentPlan))
		}
		request.Status, request.DecidedAt = status, cs.now
		cs.recordForAccount(account.ID, model.Update, model.KindRequest, request.Account,
			[]model.FieldChange{{Field: describe.Upgrade(&request), From: string(model.Pending), To: string(status)}})
		if status == model.Granted {
			if err := c.applyRequest(ctx, cs, account, &request); err != nil {
				return err
			}
		}
		if c.SendsMail { // The event exists to tell the customer, since the operator made the decision.
			cs.events = append(cs.events, decisionEvent(&request, account.ID))
		}
		return cs.tx.SaveDecision(ctx, request)
	})
	return request, outcome.Effects, err
}

func (c *Control) applyRequest(ctx context.Context, cs *changeSet, account model.Account, request *model.Request) error {
	if request.Plan == "" {
		if rule := cs.planOf(&account).Rule(request.Rule); rule == nil || !rule.IsQuota() {
			return model.Invalid("", fmt.Sprintf("the account's plan %q has no quota named %q now, so the request can only be declined",
				account.Plan, request.Rule))
		}
		_, err := c.topUp(ctx, cs, account, model.TopUp{Rule: request.Rule, Amount: model.AmountTextOf(request.Amount)})
		return err
	}
	if _, exists := cs.plans[model.Fold(request.Plan)]; !exists {
		return model.Invalid("", fmt.Sprintf("the plan %q has been deleted, so the request can only be declined", request.Plan))
	}
	moved, err := cs.putAccount(account, model.AccountChange{Plan: model.Present(request.Plan)}, nil, "")
	request.CurrentPlan = moved.Plan
	return err
}
