package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// RequestStatus is what became of a request.
type RequestStatus string

// The statuses.
const (
	Pending  RequestStatus = "pending"
	Granted  RequestStatus = "granted"
	Declined RequestStatus = "declined"
)

// UpgradeRequest is what a customer asks for: another plan, or an amount more of a quota
// for the current period.
type UpgradeRequest struct {
	Plan    string `json:"plan,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Amount  int64  `json:"amount,omitempty"`
	Message string `json:"message,omitempty"`
}

// Request is a wish that an operator grants or declines.
type Request struct {
	ID      int64  `json:"id"`
	Account string `json:"account"`
	UpgradeRequest
	Status    RequestStatus `json:"status" enum:"pending,granted,declined"`
	CreatedAt time.Time     `json:"created_at"`
	DecidedAt time.Time     `json:"decided_at,omitzero"`

	FromPlan    string `json:"from_plan,omitempty" doc:"The account's plan when it asked. Absent if version 0.1.0 took the request."`
	CurrentPlan string `json:"current_plan" doc:"The account's plan now"`
}

// CheckPending refuses a request that has been decided.
func (r *Request) CheckPending() error {
	if r.Status != Pending {
		return NewError(ErrConflict, fmt.Sprintf("the request has been %s already", r.Status))
	}
	return nil
}

// PlanChanged reports whether the account is known to have changed plans since it asked.
func (r *Request) PlanChanged() bool {
	return r.FromPlan != "" && !strings.EqualFold(r.FromPlan, r.CurrentPlan)
}

// NeedsConfirmation reports whether granting the request may undo a later change of plan.
func (r *Request) NeedsConfirmation() bool {
	return r.Status == Pending && r.Plan != "" && !strings.EqualFold(r.FromPlan, r.CurrentPlan) && !strings.EqualFold(r.Plan, r.CurrentPlan)
}

// Normalize checks a wish of an account on the current plan. Plans are keyed by
// folded name. The error is [Problems].
func (w *UpgradeRequest) Normalize(current *Plan, plans map[string]PlanVersion) error {
	var problems Problems
	problems.Add("message", CleanText(&w.Message, 1000))
	if w.Plan == "" {
		problems.Add("", w.normalizeTopUp(current.Enforced()))
		return problems.Err()
	}
	switch wanted := plans[Fold(strings.TrimSpace(w.Plan))]; {
	case w.Rule != "" || w.Amount != 0:
		problems.Add("plan", errors.New("cannot be asked for beside more quota"))
	case !wanted.Listed:
		problems.Add("plan", fmt.Errorf("%.80q is not on offer", w.Plan))
	case wanted.Name == current.Name:
		problems.Add("plan", errors.New("is the current plan"))
	default:
		w.Plan = wanted.Name
	}
	return problems.Err()
}

func (w *UpgradeRequest) normalizeTopUp(plan *Plan) error {
	quota, err := plan.Quota(w.Rule, w.Amount)
	if err == nil {
		w.Rule = quota.Name
	}
	return err
}

// Quota returns the named quota, if it can be topped up by the amount.
func (p *Plan) Quota(name string, amount int64) (*Rule, error) {
	var problems Problems
	rule := p.Rule(strings.TrimSpace(name))
	if rule == nil || !rule.IsQuota() {
		problems.Add("rule", fmt.Errorf("the plan %q has no daily or monthly quota named %.80q", p.Name, name))
	}
	if problems.Add("amount", checkAmount(amount)); amount == 0 {
		problems.Add("amount", errors.New("must be at least 1"))
	}
	return rule, problems.Err()
}
