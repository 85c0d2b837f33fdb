// Package starter has the templates that set up an empty installation. Each is a config file, with
// whatever else its first request needs.
package starter

import (
	"embed"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// The names of what the templates create besides plans.
const (
	AccountName = "example"
	KeyName     = "first-key"
	TokenName   = "example-backend"
)

//go:embed *.yaml
var files embed.FS

// Template is a way to set up an empty installation.
type Template struct {
	// ID is the name of its config file.
	ID             string
	Title, Purpose string
	// Plan is the plan that the first request is checked against.
	Plan string
	// IsAnonymous says that the plan covers requests without a key, so there is no account.
	IsAnonymous bool
	// Credit is the account's starting balance, in millionths of the currency.
	Credit int64
	// Units are what the first request reports.
	Units model.Units
}

// Secrets are what a template's first request needs. Each is empty if the template has no use for it.
type Secrets struct {
	Key, Token string
}

// Templates lists the templates, with the most common first.
var Templates = []Template{
	{
		ID: "free-and-pro", Title: "Free and pro", Plan: "free",
		Purpose: "Offer a free plan and a larger one, each with a rate limit and a monthly quota.",
	},
	{
		ID: "tokens", Title: "Tokens", Plan: "tokens", Units: model.Units{"tokens": 1200},
		Purpose: "Limit what requests consume, such as a language model's tokens.",
	},
	{
		ID: "prepaid", Title: "Prepaid", Plan: "prepaid", Credit: 10_000_000,
		Purpose: "Charge each request to a balance that the customer pays in advance.",
	},
	{
		ID: "by-address", Title: "By address", Plan: "public", IsAnonymous: true,
		Purpose: "Protect a public site or API by limiting each IP address.",
	},
}

// Find returns the template with that id.
func Find(id string) (Template, error) {
	i := slices.IndexFunc(Templates, func(t Template) bool { return t.ID == id })
	if i < 0 {
		return Template{}, model.NewError(model.ErrNotFound, "there is no such template")
	}
	return Templates[i], nil
}

// Config returns the template's config file.
func (t Template) Config() []byte {
	text, _ := files.ReadFile(t.ID + ".yaml") // A missing file reads as empty, which does not parse.
	return text
}

// Plans returns the plans that the template creates in an installation with that currency.
func (t Template) Plans(currency model.Currency) ([]model.Plan, error) {
	file, err := configfile.Parse(t.Config())
	if err != nil {
		return nil, err
	}
	plans := make([]model.Plan, len(file.Plans))
	for i := range plans {
		plans[i], err = file.Plans[i].Resolve(currency)
		if err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// NeedsToken reports whether the first request must be a POST /check, since only that accepts units.
func (t Template) NeedsToken() bool {
	return len(t.Units) > 0
}
