package console

import (
	"strconv"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listRequests(v *page.Visit) (templ.Component, error) {
	requests, err := c.Report.Requests(v, v.Actor, "", v.Listing())
	return consoleui.RequestList(v.Frame, ui.ListingOf(v.URL, v.Listing(), requests), requests.Items), err
}

func (c console) decide(status model.RequestStatus) func(*page.Visit) (page.Done, error) {
	return func(v *page.Visit) (page.Done, error) {
		id, _ := strconv.ParseInt(v.Param("id"), 10, 64) // no request has the id 0
		request, err := c.Control.Decide(v, v.Actor, id, status)
		return page.Done{Next: consoleui.Requests, Message: "The request of " + request.Account + " is " + string(status) + "."}, err
	}
}
