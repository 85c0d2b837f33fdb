package check

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
)

// FindKey returns the key that a request holds in any of the places where a gateway's check looks. The error is
// written for the client.
func FindKey(r *http.Request, enforcer *enforce.Enforcer) (catalog.Subject, error) {
	var credentials enforce.Credentials
	if err := readCredentials(&request{header: r.Header}, r.URL.RawQuery, enforcer.Catalog.Access().KeySources, &credentials); err != nil {
		return catalog.Subject{}, err
	}
	return enforcer.FindKey(&credentials)
}

// readCredentials reads X-API-Key, the bearer token, and the places in the setting "key_sources". None may
// be repeated, since servers disagree on which value counts.
func readCredentials(r *request, query string, sources []string, c *enforce.Credentials) error {
	keys, authorizations := r.header.Values("X-Api-Key"), r.header.Values("Authorization")
	if len(keys) > 1 || len(authorizations) > 1 {
		return errors.New("X-API-Key or Authorization is repeated")
	}
	if first(keys) != "" {
		c.Keys = keys[:1:1]
	}
	c.Bearer = auth.Bearer(first(authorizations))

	for _, source := range sources {
		var values []string
		if name, isHeader := strings.CutPrefix(source, model.KeyInHeader); isHeader {
			values = r.header.Values(name)
		} else if name, isQuery := strings.CutPrefix(source, model.KeyInQuery); isQuery {
			values = queryValues(query, name)
		} else {
			c.Basic[0], c.Basic[1], _ = (&http.Request{Header: http.Header{"Authorization": authorizations}}).BasicAuth()
		}
		if len(values) > 1 {
			return errors.New("the key in " + source + " is repeated")
		}
		if first(values) != "" {
			c.Keys = append(c.Keys, values[0])
		}
	}
	return nil
}

// queryValues finds a parameter wherever some server would. [url.ParseQuery] drops what follows a ";",
// what it cannot decode, and all of a very long query, so a second key could hide from it. A "+" stays as it
// is, because no key has a space, and people do not escape keys in base64.
func queryValues(query, name string) (values []string) {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		if escapedName, value, _ := strings.Cut(pair, "="); unescape(escapedName) == name {
			values = append(values, unescape(value))
		}
	}
	return values
}

func unescape(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}
