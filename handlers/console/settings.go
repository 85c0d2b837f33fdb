package console

import (
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// seenLogoField holds the logo's hash when the form was opened, since a file input has no value.
var seenLogoField = ui.Field{Name: "seen_logo", Kind: ui.Hidden}

var currencyField = ui.Field{
	Name: "currency", Label: "Currency", Placeholder: string(model.DefaultCurrency),
	Help: "A three-letter code, such as EUR. It cannot change once a price, a spend budget or a credit has been stored.",
}

var endpointsField = ui.Field{
	Name: "endpoints", Label: "Endpoints", Kind: ui.LongList, Optional: true, Placeholder: "GET /users/{name}",
	Help: "Route patterns that name endpoints in usage history, one per line and up to 2,000. The first match wins. " +
		"The command “quotaline endpoints import” fills this list from an OpenAPI document.",
}

var (
	apiURLField = ui.Field{
		Name: "api_url", Label: "Example API URL", Optional: true, Placeholder: "https://api.example.com/v1/status",
		Help: "A URL of your API that accepts GET. The code snippet beside a customer's new key calls it.",
	}
	termsURLField = ui.Field{
		Name: "terms_url", Label: "Terms of service", Optional: true, Placeholder: "https://example.com/terms",
		Help: "If you enter a URL, customers must accept the terms to sign up.",
	}
)

var accessFields = []ui.Field{
	{
		Name: "key_sources", Label: "Where else clients may send a key", Optional: true, Placeholder: "query:api_key, header:apikey, basic",
		Help: "X-API-Key and a bearer token are always accepted. A key in a query may end up in your gateway's own logs.",
	},
	{
		Name: "cors_origins", Label: "Websites that may call from a browser", Kind: ui.LongList, Optional: true, Placeholder: "https://app.example.com",
		Help: "Origins, one per line, or * for all. Their preflights pass without a key, so your API must do no work for OPTIONS.",
	},
}

func (c console) editSettings(req *page.Request) (page.FormPage, error) {
	settings, err := c.Report.Settings(req)
	if err != nil {
		return page.FormPage{}, err
	}
	isCurrencyFixed, err := c.Report.IsCurrencyFixed(req)
	spec := ui.FormSpec{
		Title: "Settings", SubmitLabel: "Save", Fields: c.settingsFields(settings, isCurrencyFixed),
		Intro: "Your customers see the name and logo at the top of the portal, " + req.PublicURL + "/portal.",
	}
	if isCurrencyFixed {
		spec.Footnote = "The currency is " + string(settings.Currency) + ". It can no longer change, because prices, budgets or credits have been stored in it."
	}
	return page.FormPage{
		FormSpec: spec,
		Initial: url.Values{
			"product_name":          {settings.ProductName},
			apiURLField.Name:        {settings.APIURL},
			termsURLField.Name:      {settings.TermsURL},
			currencyField.Name:      {string(settings.Currency)},
			endpointsField.Name:     {strings.Join(settings.Endpoints, "\n")},
			"key_sources":           {strings.Join(settings.KeySources, ", ")},
			"cors_origins":          {strings.Join(settings.CORSOrigins, "\n")},
			seenLogoField.Name:      {settings.LogoHash},
			page.RevisionField.Name: {model.ETag(settings.Revision())},
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change, err := parseSettingsChange(form, settings.LogoHash)
			if err != nil {
				return page.Result{}, err
			}
			_, err = c.Control.UpdateSettings(req, req.Actor, change, page.Precondition(form))
			lists := map[string][]string{"key_sources": form.List("key_sources"), "cors_origins": form.List("cors_origins")}
			return page.Result{Next: consoleui.Settings, Message: "The settings were saved."}, ui.OnListFields(err, lists)
		},
	}, err
}

func (c console) settingsFields(settings model.Settings, isCurrencyFixed bool) []ui.Field {
	fields := []ui.Field{
		{Name: "product_name", Label: "Product name", Optional: true},
		{Name: "logo", Label: "Logo", Kind: ui.File, Optional: true, Help: "A PNG, JPEG, GIF, WebP or SVG image of up to 256 KiB."},
	}
	if settings.LogoHash != "" {
		fields = append(fields, ui.Field{Name: "remove_logo", Label: "Remove the current logo", Kind: ui.Checkbox})
	}
	fields = append(fields, apiURLField)
	if c.Auth.SendsMail || settings.TermsURL != "" {
		fields = append(fields, termsURLField)
	}
	if !isCurrencyFixed {
		fields = append(fields, currencyField)
	}
	return slices.Concat(fields, accessFields, []ui.Field{endpointsField, seenLogoField, page.RevisionField})
}

// parseSettingsChange leaves a setting unchanged if the form lacks its field, as the page of an older instance does.
func parseSettingsChange(form *ui.Form, logoHash string) (model.SettingsChange, error) {
	change := model.SettingsChange{ProductName: model.Present(form.Get("product_name"))}
	if form.Has(apiURLField.Name) {
		change.APIURL = model.Present(form.Get(apiURLField.Name))
	}
	if form.Has(termsURLField.Name) {
		change.TermsURL = model.Present(form.Get(termsURLField.Name))
	}
	if form.Has(currencyField.Name) {
		change.Currency = model.Present(strings.TrimSpace(form.Get(currencyField.Name)))
	}
	if form.Has(endpointsField.Name) {
		endpoints, err := model.ParseEndpoints(form.Get(endpointsField.Name))
		if err != nil {
			return change, model.Invalid(endpointsField.Name, err.Error())
		}
		change.Endpoints = model.Present(endpoints)
	}
	if form.Has("key_sources") {
		change.KeySources = model.Present(form.List("key_sources"))
		change.CORSOrigins = model.Present(form.List("cors_origins"))
	}
	if logo := form.Get("logo"); logo != "" || form.Checked("remove_logo") {
		if form.Has(seenLogoField.Name) && form.Get(seenLogoField.Name) != logoHash {
			form.Set(seenLogoField.Name, logoHash)
			return change, model.Invalid("logo", "someone changed this while you were editing; to replace theirs, choose yours again and save")
		}
		change.Logo = model.Present([]byte(logo))
	}
	return change, nil
}
