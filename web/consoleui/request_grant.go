package consoleui

import (
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// CurrentPlanField is the hidden field that holds the account's plan as the operator saw it.
const CurrentPlanField = "current_plan"

// ConfirmGrant is the page shown when the account may have changed plans or would lose overrides.
func ConfirmGrant(layout ui.Layout, request model.Request, effects *model.Effects) templ.Component {
	var intro []string
	if request.PlanChanged() {
		intro = append(intro, "The account "+request.Account+" is now on the plan "+request.CurrentPlan+". It was on "+request.FromPlan+" when it asked.")
	} else {
		intro = append(intro, "The account "+request.Account+" is on the plan "+request.CurrentPlan+".")
	}
	submit := "Grant"
	switch {
	case request.Plan == "":
		intro = append(intro, "It requested "+describe.Upgrade(&request)+".")
	case strings.EqualFold(request.Plan, request.CurrentPlan):
		intro = append(intro, "That is the plan that it requested, so granting changes nothing else.")
	default:
		intro = append(intro, "Granting moves it from "+request.CurrentPlan+" to "+request.Plan+".")
		submit = "Move to " + request.Plan
	}
	for _, warning := range describe.LossWarnings(effects) {
		intro = append(intro, ui.Sentence(warning))
	}
	return ui.FormPage(layout, ui.FormSpec{
		Title: "Grant this request?", Breadcrumbs: []ui.Link{{Label: "Approvals", URL: Requests}}, Intro: strings.Join(intro, " "), SubmitLabel: submit,
		Fields: []ui.Field{{Name: CurrentPlanField, Kind: ui.Hidden}, {Name: ReviewedField, Kind: ui.Hidden}},
	}, &ui.Form{Values: url.Values{CurrentPlanField: {request.CurrentPlan}, ReviewedField: {effects.LossesDigest()}}})
}
