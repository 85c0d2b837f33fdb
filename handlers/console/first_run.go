package console

import (
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/starter"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) templateCards(req *page.Request) (cards []consoleui.TemplateCard, _ error) {
	currency, err := c.Report.Currency(req)
	if err != nil {
		return nil, err
	}
	for _, template := range starter.Templates {
		plans, err := template.Plans(currency)
		if err != nil {
			return nil, err
		}
		cards = append(cards, consoleui.TemplateCard{Template: template, Currency: currency, Plans: plans})
	}
	return cards, nil
}

func (c console) applyTemplate(req *page.Request) (page.Result, error) {
	template, err := starter.Find(req.Form.Get(consoleui.TemplateField))
	if err != nil {
		return page.Result{}, err
	}
	currency, err := c.Report.Currency(req)
	if err != nil {
		return page.Result{}, err
	}
	secrets, err := c.Control.ApplyTemplate(req, req.Actor, template)
	return page.Result{SecretPage: &ui.SecretPage{
		Title: "“" + template.Title + "” is set up", Advice: consoleui.TemplateContents(template, currency),
		Next: ui.Link{Label: "Review the plan", URL: consoleui.PlanURL(template.Plan)},
		Walkthrough: &ui.Walkthrough{
			Key: secrets.Key, Token: secrets.Token, Snippets: consoleui.Snippets(req.PublicURL, template, secrets),
			ArrivalURL: consoleui.FirstRun + "/arrival?" + url.Values{consoleui.TemplateField: {template.ID}}.Encode(),
		},
	}}, err
}

// showArrival responds with nothing until a request has used what a template created.
func (c console) showArrival(req *page.Request) (templ.Component, error) {
	template, err := starter.Find(req.Query(consoleui.TemplateField))
	if err != nil {
		return nil, err
	}
	subject, err := c.subjectOfTemplate(req, template)
	if err != nil {
		return nil, err
	}
	history, err := c.Report.LastHour(req, subject)
	if history.Total() == 0 {
		return templ.NopComponent, err
	}
	return consoleui.Arrival(history.Tally), err
}

func (c console) subjectOfTemplate(req *page.Request, template starter.Template) (report.Subject, error) {
	if template.IsAnonymous {
		return c.Report.PlanSubject(req, req.Actor, template.Plan)
	}
	return c.Report.Subject(req, req.Actor, model.KeyName{Account: starter.AccountName})
}
