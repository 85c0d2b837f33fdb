package console

import (
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) editThresholds(req *page.Request) (page.FormPage, error) {
	settings, err := c.Report.Settings(req)
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Thresholds", Breadcrumbs: consoleui.EventBreadcrumbs(), Intro: "These thresholds decide when an event is raised, for all accounts.", SubmitLabel: "Save", Fields: []ui.Field{
			{Name: "quota_thresholds", Label: "Share of a quota, in percent", Optional: true, Help: "Each raises one event a period, as in 80, 100. Leave it empty for none."},
			{Name: "refusal_percent", Label: "High 429 rate, in percent", Help: "The share of a key's requests that are rate limited. 0 turns these events off."},
			{Name: "refusal_minutes", Label: "Consecutive minutes", Help: "How long the 429 rate must stay high, from 1 to 60."},
			page.RevisionField,
		}},
		Initial: url.Values{
			"quota_thresholds":      {describe.Thresholds(settings.QuotaThresholds)},
			"refusal_percent":       {ui.Number(settings.RefusalPercent)},
			"refusal_minutes":       {ui.Number(settings.RefusalMinutes)},
			page.RevisionField.Name: {model.ETag(settings.Revision())},
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change := model.SettingsChange{AlertSettingsChange: parseThresholds(form)}
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			_, err := c.Control.UpdateSettings(req, req.Actor, change, page.Precondition(form))
			return page.Result{Next: consoleui.Events, Message: "The thresholds were saved."}, err
		},
	}, err
}

func parseThresholds(form *ui.Form) model.AlertSettingsChange {
	thresholds, err := model.ParseThresholds(form.Get("quota_thresholds"))
	form.Problems.Add("quota_thresholds", err)
	form.Set("refusal_percent", strings.TrimRight(form.Get("refusal_percent"), "% "))
	return model.AlertSettingsChange{
		QuotaThresholds: model.Present(thresholds),
		RefusalPercent:  model.Present(new(form.Amount("refusal_percent"))),
		RefusalMinutes:  model.Present(new(form.Amount("refusal_minutes"))),
	}
}
