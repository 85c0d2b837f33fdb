package page

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// ownerParam is the query parameter that identifies the account or key that a portal URL was made for,
// its owner. All tabs of a browser share one portal session, so a URL is rejected once the session
// belongs to a different owner.
const ownerParam = "for"

var errOtherOwner = model.NewError(model.ErrForbidden, "this page belongs to another account or key")

// ownerID identifies the actor's account or key. It returns "" for an operator.
func ownerID(actor model.Actor) string {
	if actor.Scope.AccountID == 0 {
		return ""
	}
	return opaqueID(fmt.Sprint(actor.Scope.AccountID, "/", actor.Scope.KeyID))
}

// opaqueID hashes an internal ID for use in a page. Knowing it grants no access.
func opaqueID(id string) string {
	const length = 12
	return model.HashOf(id).String()[:length]
}

// checkOwner rejects a URL that was made for another owner. A typed URL has no owner and is accepted.
func (req *Request) checkOwner() error {
	if owner := req.Query(ownerParam); owner != "" && owner != ownerID(req.Actor) {
		return errOtherOwner
	}
	return nil
}

// withOwner adds the signed-in owner to a URL of this site, unless the URL already has one.
func (req *Request) withOwner(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil || ownerID(req.Actor) == "" || !strings.HasPrefix(rawURL, req.site.Home) {
		return rawURL
	}
	return req.ownedURL(*parsed).String()
}

func (req *Request) ownedURL(address url.URL) *url.URL {
	if owner := ownerID(req.Actor); owner != "" && !address.Query().Has(ownerParam) {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+ownerParam+"="+owner, "&")
	}
	return &address
}

// localURLAttribute cannot match inside user-supplied text, because templ escapes quotation marks.
var localURLAttribute = regexp.MustCompile(` (?:href|action|hx-post)="/[^"]*`)

// withOwnerInLinks applies [Request.withOwner] to a whole page, so that no view can forget it.
func (req *Request) withOwnerInLinks(page string) string {
	if ownerID(req.Actor) == "" {
		return page
	}
	return localURLAttribute.ReplaceAllStringFunc(page, func(attribute string) string {
		name, address, _ := strings.Cut(attribute, `"`)
		return name + `"` + html.EscapeString(req.withOwner(html.UnescapeString(address)))
	})
}
