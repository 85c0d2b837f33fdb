package page

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// A browser has one portal session for all of its tabs. So each address that the
// portal hands out names the account or key that it was made for, its owner, and
// is refused once the session is another's.
const ownerParam = "for"

var errOtherOwner = model.NewError(model.ErrForbidden, "this page belongs to another account or key")

// ownerOf returns "" for an operator.
func ownerOf(actor model.Actor) string {
	if actor.Scope.AccountID == 0 {
		return ""
	}
	return labelOf(fmt.Sprint(actor.Scope.AccountID, "/", actor.Scope.KeyID))
}

// labelOf stands for an internal id in a page. It grants nothing.
func labelOf(id string) string {
	const length = 12
	return model.HashOf(id).String()[:length]
}

// checkOwner accepts an address without an owner, such as one that was typed.
func (v *Visit) checkOwner() error {
	if owner := v.Query(ownerParam); owner != "" && owner != ownerOf(v.Actor) {
		return errOtherOwner
	}
	return nil
}

// withOwner names the visitor as the owner of one of the site's addresses, unless it has one.
func (v *Visit) withOwner(address string) string {
	owner := ownerOf(v.Actor)
	parsed, err := url.Parse(address)
	if err != nil || owner == "" || !strings.HasPrefix(address, v.site.Home) || parsed.Query().Has(ownerParam) {
		return address
	}
	if parsed.RawQuery != "" {
		parsed.RawQuery += "&"
	}
	parsed.RawQuery += ownerParam + "=" + owner
	return parsed.String()
}

// localAddress cannot match within users' text, whose quotation marks templ escapes.
var localAddress = regexp.MustCompile(` (?:href|action)="/[^"]*`)

// withOwnerInLinks applies [Visit.withOwner] to a whole page, so that no view can forget it.
func (v *Visit) withOwnerInLinks(page string) string {
	if ownerOf(v.Actor) == "" {
		return page
	}
	return localAddress.ReplaceAllStringFunc(page, func(attribute string) string {
		name, address, _ := strings.Cut(attribute, `"`)
		return name + `"` + html.EscapeString(v.withOwner(html.UnescapeString(address)))
	})
}
