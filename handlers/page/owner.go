package page

import (
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

var errOtherOwner = model.NewError(model.ErrForbidden, "this page belongs to another account or key")

// checkOwner rejects a URL that was made for another owner. A typed URL has no owner and is accepted.
func (req *Request) checkOwner() error {
	if owner := req.Query(ui.OwnerParam); owner != "" && owner != ui.OwnerID(req.Actor.Scope) {
		return errOtherOwner
	}
	return nil
}

// otherOwnerPage is the error page for errOtherOwner.
func (req *Request) otherOwnerPage() templ.Component {
	name := req.Actor.ScopeName.Account
	if req.Actor.ScopeName.Key != "" {
		name = "the key " + req.Actor.ScopeName.Key
	}
	message := "This browser is now signed in as " + name + ", so nothing was shown or changed."
	if req.Actor.Email == "" {
		message += " To use this page, sign in again the way you did for it, and then reload it."
	}
	links := []ui.Link{{Label: "Continue as " + name, URL: req.site.Home}}
	if req.site.Auth.SendsMail {
		links = append(links, req.otherAccountLink())
	}
	return ui.ErrorPage(req.Layout, "This page is for another account or key", message, links...)
}

// otherAccountLink leads to where the visitor can sign in to the account that the requested page is for.
func (req *Request) otherAccountLink() ui.Link {
	link := ui.Link{Label: "Sign in to that account by email", URL: req.site.Home + "/sign-in"}
	if req.Actor.Email != "" {
		link = ui.Link{Label: "Switch to that account", URL: req.site.Home + "/switch"}
	}
	if req.isGet() {
		link.URL += "?next=" + url.QueryEscape(req.URL.RequestURI())
	}
	return link
}

// withOwner adds the signed-in owner to a URL of this site, unless the URL already has one.
func (req *Request) withOwner(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil || ui.OwnerID(req.Actor.Scope) == "" || !strings.HasPrefix(rawURL, req.site.Home) {
		return rawURL
	}
	return ui.WithOwner(*parsed, req.Actor.Scope).String()
}

// localURLAttribute cannot match inside user-supplied text, because templ escapes quotation marks.
var localURLAttribute = regexp.MustCompile(` (?:href|action|hx-post)="/[^"]*`)

// withOwnerInLinks applies [Request.withOwner] to a whole page, so that no view can forget it.
func (req *Request) withOwnerInLinks(page string) string {
	if ui.OwnerID(req.Actor.Scope) == "" {
		return page
	}
	return localURLAttribute.ReplaceAllStringFunc(page, func(attribute string) string {
		name, link, _ := strings.Cut(attribute, `"`)
		return name + `"` + html.EscapeString(req.withOwner(html.UnescapeString(link)))
	})
}
