package model

import (
	"net/netip"
	"slices"

	"github.com/quotaline/quotaline/internal/route"
)

const maxKeyRestrictions = 100

// KeyRestrictions limit what a key can be used for, in case it leaks. An empty list allows anything.
type KeyRestrictions struct {
	Routes   []string `json:"routes,omitempty" doc:"The route patterns that the key may be used for"`
	Networks []string `json:"networks,omitempty" doc:"The networks that the key may be used from"`
	Origins  []string `json:"origins,omitempty" doc:"The origins whose pages may use the key"`
}

// KeyRestrictionsChange replaces the lists that are present.
type KeyRestrictionsChange struct {
	Routes   Optional[[]string] `json:"routes,omitzero" doc:"Up to 100 route patterns, such as GET /links/*. Any other check gets 403."`
	Networks Optional[[]string] `json:"networks,omitzero" doc:"Up to 100 networks or addresses. A check from any other gets 403."`
	Origins  Optional[[]string] `json:"origins,omitzero" doc:"Up to 100 origins, such as https://app.example.com. A check from any other, or from none, gets 403."`
}

// IsRestricted reports whether any of the lists is set.
func (r *KeyRestrictions) IsRestricted() bool {
	return len(r.Routes)+len(r.Networks)+len(r.Origins) > 0
}

func (r *KeyRestrictions) applyRestrictions(change *KeyRestrictionsChange) error {
	if change == nil {
		return nil
	}
	change.Routes.applyTo(&r.Routes)
	change.Networks.applyTo(&r.Networks)
	change.Origins.applyTo(&r.Origins)
	var problems Problems
	problems.Add("", cleanList("routes", &r.Routes, maxKeyRestrictions, CleanEndpoint))
	problems.Add("", cleanList("networks", &r.Networks, maxKeyRestrictions, cleanCIDR))
	problems.Add("", cleanList("origins", &r.Origins, maxKeyRestrictions, cleanOrigin))
	return problems.Err()
}

func cleanCIDR(text *string) error {
	network, err := ParseCIDR(*text)
	*text = network.String()
	return err
}

func (r *KeyRestrictions) restrictionsAsChange() *KeyRestrictionsChange {
	if !r.IsRestricted() {
		return nil
	}
	return &KeyRestrictionsChange{Routes: presentIfAny(r.Routes), Networks: presentIfAny(r.Networks), Origins: presentIfAny(r.Origins)}
}

// RestrictionMatcher holds a key's routes and networks in the form that checks are compared with.
type RestrictionMatcher struct {
	routes   []route.Pattern
	networks []netip.Prefix
}

// Matcher parses the routes and networks. An item that this build cannot parse allows nothing.
func (r *KeyRestrictions) Matcher() (m RestrictionMatcher) {
	for _, text := range r.Routes {
		if pattern, err := route.ParsePattern(text); err == nil {
			m.routes = append(m.routes, pattern)
		}
	}
	for _, text := range r.Networks {
		if network, err := ParseCIDR(text); err == nil {
			m.networks = append(m.networks, network)
		}
	}
	return m
}

// HasRoute reports whether a route matches one of the patterns, in every way that a server may interpret
// it. The comparison is case-sensitive, as it is in most servers.
func (m *RestrictionMatcher) HasRoute(text string) bool {
	parsed, _ := route.Parse(text) // An invalid route is the zero Route, which matches nothing.
	for _, reading := range parsed.AppendReadings(make([]route.Route, 0, 1)) {
		if !slices.ContainsFunc(m.routes, func(pattern route.Pattern) bool { return pattern.Matches(reading) }) {
			return false
		}
	}
	return true
}

// HasAddress reports whether an address is in one of the networks.
func (m *RestrictionMatcher) HasAddress(address netip.Addr) bool {
	return InNetworks(m.networks, address)
}
