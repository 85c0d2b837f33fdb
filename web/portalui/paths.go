// Package portalui is the pages of the portal.
package portalui

import (
	"github.com/quotaline/quotaline/internal/model"
)

// The portal's pages. The session decides whose they are.
const (
	Home    = "/portal"
	Keys    = Home + "/keys"
	NewKey  = Home + "/new-key"
	Plan    = Home + "/plan"
	AskPlan = Home + "/ask-for-plan"
	AskMore = Home + "/ask-for-more"
	Events  = Home + "/events"
	Logo    = Home + "/logo"
)

// KeyURL is the path of a key's page.
func KeyURL(name model.KeyName) string { return Keys + "/" + name.Key }
