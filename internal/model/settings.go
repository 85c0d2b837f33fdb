package model

// Settings are how the portal presents itself, and what raises an event.
type Settings struct {
	PortalSettings
	AlertSettings
}

// PortalSettings are how the portal presents itself.
type PortalSettings struct {
	ProductName string `json:"product_name"`
	LogoHash    string `json:"logo_sha256,omitempty" doc:"Of the logo at /portal/logo, if there is one"`
}

// SettingsChange changes the settings that it gives.
type SettingsChange struct {
	ProductName Optional[string] `json:"product_name,omitzero"`
	Logo        Optional[[]byte] `json:"logo,omitzero" doc:"A PNG, JPEG, GIF, WebP or SVG image of up to 256 KiB; null removes it"`
	AlertSettingsChange
}

// WithChange returns the settings after a change. It does not validate the logo's image.
// The error is [Problems].
func (s Settings) WithChange(change SettingsChange) (Settings, error) {
	var problems Problems
	change.ProductName.applyTo(&s.ProductName)
	problems.Add("product_name", CleanText(&s.ProductName, 60))
	problems.Add("", s.apply(change.AlertSettingsChange))
	switch logo := change.Logo.Value; {
	case !change.Logo.Present:
	case len(logo) == 0:
		s.LogoHash = ""
	default:
		s.LogoHash = HashOf(string(logo)).String()
	}
	return s, problems.Err()
}

// AsChange returns the change that gives the settings which are not at their defaults.
func (s *Settings) AsChange(logo []byte) SettingsChange {
	return SettingsChange{
		ProductName:         presentIf(s.ProductName != "", s.ProductName),
		Logo:                presentIf(len(logo) > 0, logo),
		AlertSettingsChange: s.asChange(),
	}
}

// Revision changes when the settings do.
func (s *Settings) Revision() int64 {
	return fingerprint(s)
}

// SetupProgress is how far an installation has come on the way to its first check.
type SetupProgress struct {
	HasPlan    bool
	HasAccount bool
	HasKey     bool
	HasUsage   bool
}
