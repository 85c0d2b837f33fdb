package model

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// AnyOrigin is the pattern that matches every origin.
const AnyOrigin = "*"

// MaxOriginLength has room for the longest host name.
const MaxOriginLength = 300

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// cleanOrigin validates a pattern of origins, and spells it as browsers send an origin.
func cleanOrigin(pattern *string) error {
	if err := CleanText(pattern, MaxOriginLength); err != nil || *pattern == AnyOrigin {
		return err
	}
	parsed, err := url.Parse(Fold(*pattern))
	switch {
	case err != nil || parsed.Scheme == "" || parsed.Hostname() == "":
		return errors.New("must be a scheme and a host, such as https://app.example.com")
	case strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "" || parsed.User != nil:
		return errors.New("must end after the host or port, since a browser names no path in its Origin header")
	case strings.Contains(strings.TrimPrefix(parsed.Host, "*."), "*"):
		return errors.New("can have * only for the subdomains of a host, as in https://*.example.com")
	case strings.ContainsFunc(parsed.Host, func(r rune) bool { return r >= utf8.RuneSelf }):
		return errors.New("must have its host in ASCII, as in xn--mller-kva.example, since browsers send that")
	}
	*pattern = parsed.Scheme + "://" + strings.TrimSuffix(parsed.Host, defaultPorts[parsed.Scheme])
	return nil
}

// MatchesOrigin reports whether the value of an Origin header matches one of the cleaned patterns.
func MatchesOrigin(patterns []string, origin string) bool {
	origin = Fold(origin)
	return origin != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		if pattern == AnyOrigin {
			return true
		}
		before, after, hasWildcard := strings.Cut(pattern, "*")
		if !hasWildcard {
			return pattern == origin
		}
		rest, hasScheme := strings.CutPrefix(origin, before)
		subdomain, hasDomain := strings.CutSuffix(rest, after)
		return hasScheme && hasDomain && subdomain != "" && !strings.ContainsFunc(subdomain, isNotForNames)
	})
}
