package ui

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// OwnerParam is the query parameter that identifies the account or key that a portal URL was made for,
// its owner. All tabs of a browser share one portal session, so a URL is rejected once the session
// belongs to a different owner.
const OwnerParam = "for"

// OwnerID identifies an account or a key. It returns "" for an operator's scope.
func OwnerID(scope model.Scope) string {
	if scope.AccountID == 0 {
		return ""
	}
	return OpaqueID(fmt.Sprint(scope.AccountID, "/", scope.KeyID))
}

// WithOwner returns a URL that is made for a scope, unless it already has an owner or the scope is an operator's.
func WithOwner(u url.URL, scope model.Scope) *url.URL {
	if owner := OwnerID(scope); owner != "" && !u.Query().Has(OwnerParam) {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+OwnerParam+"="+owner, "&")
	}
	return &u
}

// OpaqueID hashes an internal ID for use in a page. Knowing it grants no access.
func OpaqueID(id string) string {
	const length = 12
	return model.HashOf(id).String()[:length]
}
