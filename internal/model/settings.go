package model

import "cmp"

// Settings are the portal's branding, the alert thresholds, how clients may call, the currency and the patterns that name endpoints.
type Settings struct {
	PortalSettings
	AlertSettings
	AccessSettings
	Currency  Currency `json:"currency,omitempty" doc:"The currency of all money"`
	Endpoints []string `json:"endpoints,omitzero" nullable:"false" doc:"The route patterns that name endpoints in usage history; the first match wins"`
}

// PortalSettings are what the portal and its mail say about the operator's product.
type PortalSettings struct {
	ProductName string `json:"product_name"`
	LogoHash    string `json:"logo_sha256,omitempty" doc:"The SHA-256 hash of the logo at /portal/logo, if there is one"`
	TermsURL    string `json:"terms_url,omitempty"`
	APIURL      string `json:"api_url,omitempty"`
}

// SettingsChange updates the settings that are present.
type SettingsChange struct {
	ProductName Optional[string] `json:"product_name,omitzero"`
	Logo        Optional[[]byte] `json:"logo,omitzero" doc:"A PNG, JPEG, GIF, WebP or SVG image of up to 256 KiB; null removes it"`
	TermsURL    Optional[string] `json:"terms_url,omitzero" doc:"The address of the terms that someone must accept to sign up"`
	APIURL      Optional[string] `json:"api_url,omitzero" doc:"An address of your API that answers GET. The snippets beside a customer's new key call it."`
	AlertSettingsChange
	AccessSettingsChange
	Currency  Optional[string]   `json:"currency,omitzero" doc:"A code such as EUR; USD by default. It cannot change once money is stored."`
	Endpoints Optional[[]string] `json:"endpoints,omitzero" maxItems:"2000" doc:"Up to 2,000 route patterns, such as GET /users/{id}, that name endpoints in usage history. They replace the stored list, and the first match wins."`
}

// WithChange returns the changed settings, without validating the logo. The error is [Problems].
func (s Settings) WithChange(change SettingsChange) (Settings, error) {
	var problems Problems
	change.ProductName.applyTo(&s.ProductName)
	problems.Add("product_name", CleanText(&s.ProductName, 60))
	change.TermsURL.applyTo(&s.TermsURL)
	problems.Add("terms_url", CleanURL(&s.TermsURL))
	change.APIURL.applyTo(&s.APIURL)
	problems.Add("api_url", CleanURL(&s.APIURL))
	problems.Add("", s.applyAlerts(change.AlertSettingsChange))
	problems.Add("", s.applyAccess(change.AccessSettingsChange))
	if change.Currency.Present {
		var err error
		s.Currency, err = ParseCurrency(cmp.Or(change.Currency.Value, string(DefaultCurrency)))
		problems.Add("currency", err)
	}
	if change.Endpoints.Present {
		endpoints, err := normalizeEndpoints(change.Endpoints.Value)
		problems.Add("", err)
		s.Endpoints = endpoints
	}
	if logo := change.Logo.Value; len(logo) > 0 {
		s.LogoHash = HashOf(string(logo)).String()
	} else if change.Logo.Present {
		s.LogoHash = ""
	}
	return s, problems.Err()
}

// AsChange returns a change that contains only the settings that differ from their defaults.
func (s *Settings) AsChange(logo []byte) SettingsChange {
	return SettingsChange{
		ProductName:          presentIf(s.ProductName != "", s.ProductName),
		Logo:                 presentIfAny(logo),
		TermsURL:             presentIf(s.TermsURL != "", s.TermsURL),
		APIURL:               presentIf(s.APIURL != "", s.APIURL),
		AlertSettingsChange:  s.alertsAsChange(),
		AccessSettingsChange: s.accessAsChange(),
		Currency:             presentIf(s.Currency != DefaultCurrency, string(s.Currency)),
		Endpoints:            presentIfAny(s.Endpoints),
	}
}

// Revision returns a number that changes whenever the settings do.
func (s *Settings) Revision() int64 {
	content := *s
	// With their defaults, the revision is the same as in a release without these settings.
	if len(content.Endpoints) == 0 {
		content.Endpoints = nil
	}
	if content.Currency == DefaultCurrency {
		content.Currency = ""
	}
	return contentRevision(&content)
}
