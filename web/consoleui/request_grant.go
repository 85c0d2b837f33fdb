package consoleui

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// CurrentPlanField names the plan that an operator, in granting a request, knows its account to be on.
const CurrentPlanField = "current_plan"

// ConfirmGrant asks whether to grant a request although its account may have changed
// plans, or would lose overrides.
func ConfirmGrant(f ui.Frame, request model.Request, effects *model.Effects) templ.Component {
	intro := fmt.Sprintf("The account %s is now on the plan %s. ", request.Account, request.CurrentPlan)
	if request.FromPlan != "" && !strings.EqualFold(request.FromPlan, request.CurrentPlan) {
		intro += fmt.Sprintf("It was on %s when it asked. ", request.FromPlan)
	}
	submit := "Grant"
	switch {
	case request.Plan == "":
		intro += fmt.Sprintf("It asked for %s.", request.Summary())
	case strings.EqualFold(request.Plan, request.CurrentPlan):
		intro += "That is the plan that it asked for, so granting changes nothing else."
	default:
		intro += fmt.Sprintf("Granting moves it from %s to %s.", request.CurrentPlan, request.Plan)
		submit = "Move to " + request.Plan
	}
	for _, loss := range effects.Overrides {
		intro += fmt.Sprintf(" The override %s will be %s.", loss.Override, loss.Result())
	}
	if more := effects.UnlistedLosses(); more > 0 {
		intro += fmt.Sprintf(" So will %d more.", more)
	}
	return ui.TaskPage(f, ui.Task{
		Title: "Grant this request?", Trail: []ui.Link{{Label: "Requests", URL: Requests}}, Intro: intro, Submit: submit,
		Fields: []ui.Field{{Name: CurrentPlanField, Kind: ui.Hidden}, {Name: ReviewedField, Kind: ui.Hidden}},
	}, &ui.Form{Values: url.Values{CurrentPlanField: {request.CurrentPlan}, ReviewedField: {effects.LossesDigest()}}})
}
