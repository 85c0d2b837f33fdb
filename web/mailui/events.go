package mailui

import (
	"cmp"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

// eventMessage writes a message about an event. Its figures are those of the event, however late it is sent.
func (w Writer) eventMessage(content model.MailContent) message {
	data, account := content.Event.Data, content.Owner
	m := message{
		brand: w.portalBrand(content.Settings), subject: data.Summary,
		note:           "This is about the account " + portalui.AccountLabel(account) + ".",
		unsubscribeURL: w.PublicURL + portalui.Unsubscribe + "/" + content.UnsubscribeToken,
	}
	when := formatTime(content.Event.At, account)
	switch {
	case data.Quota != nil:
		m.paragraphs, m.action = quotaParagraphs(data.Quota, when, account), ui.Link{Label: "See what is left", URL: portalui.Home}
		if data.Quota.Threshold == 100 && data.Quota.Included == 0 {
			m.action.Label = "See how to get more"
		}
	case data.Balance != nil:
		m.paragraphs = []string{
			"On " + when + ", the balance was " + ui.Money(data.Balance.Currency, data.Balance.Balance) + ".",
			"A request that the balance does not cover is rate limited, until credit is added.",
		}
		m.action = ui.Link{Label: "See the balance, and how to add credit", URL: portalui.Home}
	case data.Request != nil:
		m.paragraphs, m.action = []string{decisionParagraph(data.Request, when)}, ui.Link{Label: "See your plan and requests", URL: portalui.Plan}
	case data.Plan != nil:
		m.paragraphs = []string{fmt.Sprintf("On %s, the account moved from the plan %s to the plan %s.", when, data.Plan.From, data.Plan.To)}
		m.action = ui.Link{Label: "See your plan", URL: portalui.Plan}
	default:
		m.paragraphs = []string{
			fmt.Sprintf("The key %s expires on %s. From then on, requests with it are rejected.", data.Key, formatTime(data.ExpiresAt, account)),
			"Move your programs to another key before then. Rotating a key does not change its expiry.",
		}
		m.action = ui.Link{Label: "See your keys", URL: portalui.Keys}
	}
	// Without its owner, the link would show whichever account the browser is signed in to.
	m.action.URL = w.PublicURL + portalui.OwnedBy(account.ID, m.action.URL)
	return m
}

func quotaParagraphs(quota *model.Crossing, when string, account *model.Account) []string {
	var consequence string
	switch isUsedUp := quota.Threshold == 100; {
	case quota.Included > 0 && isUsedUp:
		consequence = "Requests still pass, and further use counts as overage."
	case quota.Included > 0:
		consequence = "Use beyond the included amount counts as overage."
	case isUsedUp:
		consequence = "Requests that count against it are rate limited until it resets, or is raised."
	default:
		consequence = "Once it is used up, requests that count against it are rate limited."
	}
	used := ui.Fraction(quota.Measure, quota.Used, cmp.Or(quota.Included, quota.Limit))
	return []string{fmt.Sprintf("On %s, the usage was %s. It resets on %s.", when, used, formatTime(quota.ResetsAt, account)), consequence}
}

func decisionParagraph(request *model.CreatedRequest, when string) string {
	decided := fmt.Sprintf("The request was %s on %s. ", request.Status, when)
	switch {
	case request.Status == model.Declined:
		return decided + "Your limits have not changed."
	case request.Plan != "":
		return decided + "The account has moved to the plan " + request.Plan + "."
	}
	return decided + "The extra amount lasts until the quota resets."
}
