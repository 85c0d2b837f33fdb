package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// RequestStatus is the state of a [Request].
type RequestStatus string

// The statuses.
const (
	Pending  RequestStatus = "pending"
	Granted  RequestStatus = "granted"
	Declined RequestStatus = "declined"
)

// UpgradeRequest asks either for another plan or for more of a quota in the current period.
type UpgradeRequest struct {
	Plan    string `json:"plan,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Amount  int64  `json:"amount,omitempty"`
	Message string `json:"message,omitempty"`
}

// Request is a stored [UpgradeRequest], which an operator grants or declines.
type Request struct {
	ID      int64  `json:"id"`
	Account string `json:"account"`
	UpgradeRequest
	Status    RequestStatus `json:"status" enum:"pending,granted,declined"`
	CreatedAt time.Time     `json:"created_at"`
	DecidedAt time.Time     `json:"decided_at,omitzero"`

	FromPlan    string `json:"from_plan,omitempty" doc:"The account's plan when the request was made. Absent if version 0.1.0 recorded the request."`
	CurrentPlan string `json:"current_plan" doc:"The account's current plan"`

	// Measure and By are those of the quota when the request was made.
	Measure Measure `json:"-"`
	By      string  `json:"-"`
}

// PlanChanged reports whether the account is known to have changed plans since it asked.
func (r *Request) PlanChanged() bool {
	return r.FromPlan != "" && !strings.EqualFold(r.FromPlan, r.CurrentPlan)
}

// NeedsConfirmation reports whether granting the request may undo a later change of plan.
func (r *Request) NeedsConfirmation() bool {
	return r.Status == Pending && r.Plan != "" && !strings.EqualFold(r.FromPlan, r.CurrentPlan) && !strings.EqualFold(r.Plan, r.CurrentPlan)
}

// Normalize validates the request, given the account's current plan and all plans by folded name. The
// error is [Problems].
func (u *UpgradeRequest) Normalize(current *Plan, plans map[string]PlanVersion) error {
	var problems Problems
	problems.Add("message", CleanText(&u.Message, 1000))
	if u.Plan == "" {
		quota, err := current.Enforced().Quota(u.Rule, u.Amount)
		if err == nil {
			u.Rule = quota.Name
		}
		problems.Add("", err)
		return problems.Err()
	}
	switch wanted := plans[Fold(strings.TrimSpace(u.Plan))]; {
	case u.Rule != "" || u.Amount != 0:
		problems.Add("plan", errors.New("cannot be requested together with more quota"))
	case !wanted.Listed:
		problems.Add("plan", fmt.Errorf("%.80q is not a listed plan", u.Plan))
	case wanted.Name == current.Name:
		problems.Add("plan", errors.New("is the current plan"))
	default:
		u.Plan = wanted.Name
	}
	return problems.Err()
}
