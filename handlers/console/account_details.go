package console

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// detailFields are the fields of an account that tie it to the operator's own records.
var detailFields = []ui.Field{
	{Name: "external_id", Label: "External ID", Optional: true, Help: "Your own ID for this customer. Events and the billing export carry it."},
	{Name: "emails", Label: "Email addresses", Optional: true, Help: "Up to 20, separated by commas. If the server sends mail, each can sign in to the portal and gets alerts."},
	{
		Name: "metadata", Label: "Metadata", Kind: ui.LongList, Optional: true,
		Help: "Up to 32 pairs, one per line, as in “crm: 4711”. Events carry them. The customer never sees them.",
	},
}

// emailItem matches one item of a list of email addresses: either “Ann Lee <ann@example.com>” or a single word.
var emailItem = regexp.MustCompile(`(?:"[^"]*"\s*|[^,;<@"]*)<[^>]*>|[^,;\s]+`)

func addDetailValues(values url.Values, account *model.Account) url.Values {
	values.Set("external_id", account.ExternalID)
	values.Set("emails", strings.Join(account.Emails, ", "))
	values.Set("metadata", strings.Join(account.Metadata.Lines(), "\n"))
	return values
}

// parseDetails adds to a change the details that the form has. It records any problem in the form.
func parseDetails(form *ui.Form, stored *model.Account, change *model.AccountChange) {
	// Spaces around a pasted ID are a mistake, but those of an ID that the API has set must stay.
	if id := form.Get("external_id"); form.Has("external_id") && id != stored.ExternalID {
		change.ExternalID = model.Present(strings.TrimSpace(id))
	}
	if form.Has("emails") {
		change.Emails = model.Present(parseEmails(form))
	}
	if form.Has("metadata") {
		metadata, err := model.ParseMetadata(form.Get("metadata"))
		form.Problems.Add("metadata", err)
		change.Metadata = model.Present(metadata)
	}
}

func parseEmails(form *ui.Form) []string {
	const maxItems = 1000 // This only stops the search early; the model enforces the limit.
	emails := emailItem.FindAllString(form.Get("emails"), maxItems)
	for _, email := range emails {
		typed := email
		if err := model.CleanAccountEmail(&email); err != nil {
			form.Problems.Add("emails", fmt.Errorf("“%.80s” %w", strings.TrimSpace(typed), err))
		}
	}
	return emails
}
