package model

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
)

// MaxLogoBytes bounds the portal's logo.
const MaxLogoBytes = 256 << 10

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

// Changed returns the settings after a change. The error is [Problems].
func (s Settings) Changed(change SettingsChange) (Settings, error) {
	var problems Problems
	change.ProductName.applyTo(&s.ProductName)
	problems.Add("product_name", CleanText(&s.ProductName, 60))
	problems.Add("", s.apply(change.AlertSettingsChange))
	switch logo := change.Logo.Value; {
	case !change.Logo.Given:
	case len(logo) == 0:
		s.LogoHash = ""
	case len(logo) > MaxLogoBytes:
		problems.Add("logo", errors.New("must be at most 256 KiB"))
	case ImageType(logo) == "":
		problems.Add("logo", errors.New("must be a PNG, JPEG, GIF, WebP or SVG image"))
	default:
		s.LogoHash = HashOf(string(logo)).String()
	}
	return s, problems.Err()
}

// AsChange returns the change that gives the settings which are not at their defaults.
func (s *Settings) AsChange(logo []byte) SettingsChange {
	return SettingsChange{
		ProductName:         giveIf(s.ProductName != "", s.ProductName),
		Logo:                giveIf(len(logo) > 0, logo),
		AlertSettingsChange: s.asChange(),
	}
}

// Revision changes when the settings do.
func (s *Settings) Revision() int64 {
	return fingerprint(s)
}

// ImageType returns an image's media type, or "" for anything else.
func ImageType(content []byte) string {
	switch sniffed := http.DetectContentType(content); {
	case strings.HasPrefix(sniffed, "image/"):
		return sniffed
	case strings.HasPrefix(sniffed, "text/") && bytes.Contains(content, []byte("http://www.w3.org/2000/svg")):
		return "image/svg+xml"
	}
	return ""
}

// Facts describes the settings for [Diff].
func (s *PortalSettings) Facts() []Fact {
	return []Fact{{"product_name", s.ProductName}, {"logo", s.LogoHash[:min(len(s.LogoHash), 8)]}}
}
