package model

import (
	"errors"
	"net/textproto"
	"slices"
	"strings"
)

const (
	maxKeySources  = 8
	maxCORSOrigins = 100
)

// AccessSettings say how clients may call through a gateway.
type AccessSettings struct {
	KeySources  []string `json:"key_sources,omitempty" doc:"Where a gateway's check looks for a key, besides X-API-Key and a bearer token"`
	CORSOrigins []string `json:"cors_origins,omitempty" doc:"The origins whose pages may call from a browser"`
}

// AccessSettingsChange replaces the lists that are present.
type AccessSettingsChange struct {
	KeySources  Optional[[]string] `json:"key_sources,omitzero" doc:"Up to 8 further places of a key: query:NAME, header:NAME or basic"`
	CORSOrigins Optional[[]string] `json:"cors_origins,omitzero" doc:"Up to 100 origins such as https://app.example.com or https://*.example.com, or *. Their preflights pass without a key."`
}

// The kinds of key source. The first two are followed by a name.
const (
	KeyInQuery  = "query:"
	KeyInHeader = "header:"
	KeyInBasic  = "basic"
)

func (s *AccessSettings) applyAccess(change AccessSettingsChange) error {
	change.KeySources.applyTo(&s.KeySources)
	change.CORSOrigins.applyTo(&s.CORSOrigins)
	var problems Problems
	problems.Add("", cleanList("key_sources", &s.KeySources, maxKeySources, cleanKeySource))
	problems.Add("", cleanList("cors_origins", &s.CORSOrigins, maxCORSOrigins, cleanOrigin))
	return problems.Err()
}

func (s *AccessSettings) accessAsChange() AccessSettingsChange {
	return AccessSettingsChange{KeySources: presentIfAny(s.KeySources), CORSOrigins: presentIfAny(s.CORSOrigins)}
}

// reservedHeaders are read for another purpose, or are sent by every client.
var reservedHeaders = []string{"authorization", "x-api-key", "origin", "host", "cookie", "forwarded", "x-real-ip"}

// cleanKeySource gives a header's name its canonical form. The name of a query parameter keeps its case.
func cleanKeySource(source *string) error {
	kind, name, _ := strings.Cut(*source, ":")
	kind, name = Fold(strings.TrimSpace(kind)), strings.TrimSpace(name)
	switch {
	case kind == KeyInBasic && name == "":
		*source = KeyInBasic
	case kind+":" == KeyInQuery && IsName(name):
		*source = KeyInQuery + name
	case kind+":" != KeyInHeader || !IsName(name):
		return errors.New(`must be "query:" or "header:" and a name, as in query:api_key, or "basic"`)
	case slices.Contains(reservedHeaders, Fold(name)) || strings.HasPrefix(Fold(name), "x-forwarded-"):
		return errors.New("names a header that has another use; X-API-Key and a bearer token are always read")
	default:
		*source = KeyInHeader + textproto.CanonicalMIMEHeaderKey(name)
	}
	return nil
}

// WithoutCORS returns the origin patterns that CORSOrigins does not allow. If CORSOrigins is empty, the
// operator may handle CORS elsewhere, so it returns none.
func (s *AccessSettings) WithoutCORS(patterns []string) (disallowed []string) {
	if len(s.CORSOrigins) == 0 {
		return nil
	}
	for _, pattern := range patterns {
		sampleOrigin := strings.Replace(pattern, "*", "any-subdomain", 1)
		if pattern != AnyOrigin && !MatchesOrigin(s.CORSOrigins, sampleOrigin) {
			disallowed = append(disallowed, pattern)
		}
	}
	return disallowed
}

// Features returns the features that the settings use.
func (s *AccessSettings) Features() (used []Feature) {
	if len(s.KeySources) > 0 {
		used = append(used, featureKeySources)
	}
	if len(s.CORSOrigins) > 0 {
		used = append(used, featureCORSOrigins)
	}
	return used
}
