package ui

import (
	"net/url"
	"strconv"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// MaxSearchLength leaves room for any secret.
const MaxSearchLength = 1000

// Filter is a parameter of a list's address. It keeps the rows that belong to the
// thing with exactly that name.
type Filter string

// The filters.
const (
	ByPlan    Filter = "plan"
	ByAccount Filter = "account"
	ByKey     Filter = "key"
)

// URL returns the address of a list with this filter.
func (f Filter) URL(list, name string) string {
	return list + "?" + url.Values{string(f): {name}}.Encode()
}

// Listing is the page of a list that is being shown.
type Listing struct {
	// URL is the address that shows it again.
	URL *url.URL
	model.Page
	More bool
}

// ListingOf describes the page of a list that a visit asked for. A search enters its
// address only once it has found something. It is then made of stored names, while
// any other text could be a secret.
func ListingOf[T any](address *url.URL, page model.Page, list report.List[T]) Listing {
	search := page.Search
	if len(list.Items) == 0 && page.Offset == 0 {
		search = ""
	}
	return Listing{URL: withParameter(withParameter(address, "search", search), "sort", page.Sort), Page: page, More: list.NextOffset > 0}
}

// WithQuery returns the address of a list's first page with one parameter changed,
// or with an empty value removed.
func WithQuery(page *url.URL, name, value string) string {
	return withParameter(withParameter(page, "page", ""), name, value).RequestURI()
}

func withParameter(address *url.URL, name, value string) *url.URL {
	query := address.Query()
	if value == "" {
		query.Del(name)
	} else {
		query.Set(name, value)
	}
	return &url.URL{Path: address.Path, RawQuery: query.Encode()}
}

func (l Listing) number() int {
	return l.Offset/l.Limit + 1
}

func (l Listing) pageURL(number int) string {
	return WithQuery(l.URL, "page", strconv.Itoa(number))
}

// searchURL is where the search box posts to: the list with its filters alone.
func (l Listing) searchURL() string {
	return WithQuery(withParameter(l.URL, "sort", ""), "search", "")
}

// activeFilter is a filter with the name that it keeps.
type activeFilter struct {
	Filter
	name string
}

func (l Listing) filters() (active []activeFilter) {
	for _, filter := range []activeFilter{{ByPlan, l.Plan}, {ByAccount, l.Account}, {ByKey, l.Key}} {
		if filter.name != "" {
			active = append(active, filter)
		}
	}
	return active
}
