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

func (c console) listRequests(v *page.Visit) (page.List, error) {
	requests, err := c.Report.Requests(v, v.Actor, "", v.Listing())
	return page.ListOf(v, requests, consoleui.RequestList), err
}

// grant asks first if the account is not on the plan that the operator has in mind,
// or if it would lose overrides that they have not been shown.
func (c console) grant(v *page.Visit) (page.Done, error) {
	request, err := c.Report.Request(v, v.Actor, requestID(v))
	if err != nil {
		return page.Done{}, err
	}
	seen := v.Form.Get(consoleui.CurrentPlanField)
	if seen != "" || !request.NeedsConfirmation() {
		options := control.GrantOptions{CurrentPlan: cmp.Or(seen, request.CurrentPlan), Reviewed: new(v.Form.Get(consoleui.ReviewedField))}
		request, _, err = c.Control.Grant(v, v.Actor, request.ID, options)
		if !errors.Is(err, model.ErrStale) {
			return decided(request), err
		}
	}
	question, err := c.confirmGrant(v)
	return page.Done{}, cmp.Or(err, page.Redisplay(http.StatusOK, question))
}

func (c console) confirmGrant(v *page.Visit) (templ.Component, error) {
	request, err := c.Report.Request(v, v.Actor, requestID(v))
	if err != nil {
		return nil, err
	}
	_, effects, err := c.Control.Grant(v, v.Actor, request.ID, control.GrantOptions{DryRun: true})
	return consoleui.ConfirmGrant(v.Frame, request, &effects), err
}

func (c console) decline(v *page.Visit) (page.Done, error) {
	request, err := c.Control.Decline(v, v.Actor, requestID(v))
	return decided(request), err
}

func requestID(v *page.Visit) int64 {
	id, _ := strconv.ParseInt(v.Param("id"), 10, 64) // no request has the id 0
	return id
}

func decided(request model.Request) page.Done {
	return page.Done{Next: consoleui.Requests, Message: "The request of " + request.Account + " is " + string(request.Status) + "."}
}
