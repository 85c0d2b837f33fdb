package console

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listRequests(req *page.Request) (page.List, error) {
	requests, err := c.Report.Requests(req, req.Actor, "", req.ListParams())
	return page.NewList(req, requests, consoleui.RequestList), err
}

// grantRequest grants an upgrade request. It first asks for confirmation if the account is not on the
// plan that the operator saw, or would lose overrides that the operator has not reviewed.
func (c console) grantRequest(req *page.Request) (page.Result, error) {
	request, err := c.Report.Request(req, req.Actor, requestID(req))
	if err != nil {
		return page.Result{}, err
	}
	confirmedPlan := req.Form.Get(consoleui.CurrentPlanField)
	if confirmedPlan != "" || !request.NeedsConfirmation() {
		options := control.GrantOptions{CurrentPlan: cmp.Or(confirmedPlan, request.CurrentPlan), Reviewed: new(req.Form.Get(consoleui.ReviewedField))}
		request, _, err = c.Control.Grant(req, req.Actor, request.ID, options)
		if !errors.Is(err, model.ErrStale) {
			return decisionResult(request), err
		}
	}
	confirmation, err := c.confirmGrant(req)
	return page.Result{}, cmp.Or(err, page.Redisplay(http.StatusOK, confirmation))
}

func (c console) confirmGrant(req *page.Request) (templ.Component, error) {
	request, err := c.Report.Request(req, req.Actor, requestID(req))
	if err != nil {
		return nil, err
	}
	_, effects, err := c.Control.Grant(req, req.Actor, request.ID, control.GrantOptions{DryRun: true})
	return consoleui.ConfirmGrant(req.Layout, request, &effects), err
}

func (c console) declineRequest(req *page.Request) (page.Result, error) {
	request, err := c.Control.Decline(req, req.Actor, requestID(req))
	return decisionResult(request), err
}

func requestID(req *page.Request) int64 {
	id, _ := strconv.ParseInt(req.Param("id"), 10, 64) // an invalid ID reads as 0, which is never found
	return id
}

func decisionResult(request model.Request) page.Result {
	return page.Result{Next: consoleui.Requests, Message: "The request from " + request.Account + " was " + string(request.Status) + "."}
}
