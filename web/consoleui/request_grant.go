package consoleui

import (
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// CurrentPlanField names the plan that an operator, in granting a request, knows its account to be on.
const CurrentPlanField = "current_plan"

// ConfirmGrant asks whether to grant a request although its account may have changed
// plans, or would lose overrides.
func ConfirmGrant(f ui.Frame, request model.Request, effects *model.Effects) templ.Component {
	var intro []string
	say := func(sentence string) { intro = append(intro, sentence) }
	if request.PlanChanged() {
		say("The account " + request.Account + " is now on the plan " + request.CurrentPlan + ". It was on " + request.FromPlan + " when it asked.")
	} else {
		say("The account " + request.Account + " is on the plan " + request.CurrentPlan + ".")
	}
	submit := "Grant"
	switch {
	case request.Plan == "":
		say("It asked for " + describe.Upgrade(request.UpgradeRequest) + ".")
	case strings.EqualFold(request.Plan, request.CurrentPlan):
		say("That is the plan that it asked for, so granting changes nothing else.")
	default:
		say("Granting moves it from " + request.CurrentPlan + " to " + request.Plan + ".")
		submit = "Move to " + request.Plan
	}
	for _, warning := range describe.LossWarnings(effects) {
		say(ui.Capitalize(warning))
	}
	return ui.TaskPage(f, ui.Task{
		Title: "Grant this request?", Trail: []ui.Link{{Label: "Requests", URL: Requests}}, Intro: strings.Join(intro, " "), Submit: submit,
		Fields: []ui.Field{{Name: CurrentPlanField, Kind: ui.Hidden}, {Name: ReviewedField, Kind: ui.Hidden}},
	}, &ui.Form{Values: url.Values{CurrentPlanField: {request.CurrentPlan}, ReviewedField: {effects.LossesDigest()}}})
}
