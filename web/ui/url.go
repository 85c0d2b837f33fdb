package ui

import "net/url"

// WithQuery returns the URL of a list's first page with one parameter set, or removed if it is empty.
func WithQuery(u *url.URL, name, value string) string {
	return withParameter(withParameter(u, "page", ""), name, value).RequestURI()
}

func withParameter(u *url.URL, name, value string) *url.URL {
	query := u.Query()
	if value == "" {
		query.Del(name)
	} else {
		query.Set(name, value)
	}
	return &url.URL{Path: u.Path, RawQuery: query.Encode()}
}
