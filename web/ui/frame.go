package ui

import (
	"net/url"

	"github.com/quotaline/quotaline/internal/model"
)

// Link is a place to go.
type Link struct {
	Label string
	URL   string
	// Current marks the link to the page itself, or to its section.
	Current bool
	// Waiting counts what needs attention there.
	Waiting int64
}

// Brand is whose pages these are.
type Brand struct {
	Name string
	Logo string
	Home string
}

// Frame is what every page knows.
type Frame struct {
	Actor model.Actor
	URL   *url.URL
	// PublicURL is the base of the links and commands that a page offers to copy.
	PublicURL string
	Brand     Brand
	Sections  []Link
	// Who is how the page names its viewer.
	Who string
	// Flash says what the viewer's last action did.
	Flash string
	Demo  bool
	// Posted says that the page answers a form.
	Posted bool
}

// Admin reports whether the viewer may change everything.
func (f Frame) Admin() bool {
	return f.Actor.MayAdminister() == nil
}

// Curl returns the command that makes a check with a key.
func (f Frame) Curl(secret string) string {
	return "curl -i -H 'X-API-Key: " + secret + "' " + f.PublicURL + "/check"
}

// canonical is the address of a portal page, to which the server adds whose page it is.
func (f Frame) canonical() string {
	if f.Actor.Scope.AccountID == 0 {
		return ""
	}
	return f.URL.RequestURI()
}
