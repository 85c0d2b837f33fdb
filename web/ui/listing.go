package ui

import (
	"net/url"
	"strconv"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// MaxSearchLength is long enough for any key's secret.
const MaxSearchLength = 1000

// Filter is a query parameter that restricts a list to the plan, account or key with that exact name.
type Filter string

// The filters.
const (
	ByPlan    Filter = "plan"
	ByAccount Filter = "account"
	ByKey     Filter = "key"
)

// URL returns the URL of a list with this filter applied.
func (f Filter) URL(list, name string) string {
	return list + "?" + url.Values{string(f): {name}}.Encode()
}

// Listing describes which page of a list is shown.
type Listing struct {
	// URL reloads the same page of the list.
	URL *url.URL
	model.ListParams
	HasNext bool
}

// NewListing describes the requested page of a list. The search text goes into the URL only if it
// matched something: it then consists of stored names, whereas other text could be a secret.
func NewListing[T any](u *url.URL, params model.ListParams, list report.List[T]) Listing {
	return newListing(u, params, len(list.Items) > 0, list.NextOffset > 0)
}

func newListing(u *url.URL, params model.ListParams, hasMatches, hasNext bool) Listing {
	search := params.Search
	if !hasMatches && params.Offset == 0 {
		search = ""
	}
	return Listing{URL: withParameter(withParameter(u, "search", search), sortParam, params.Sort), ListParams: params, HasNext: hasNext}
}

// isSearchInURL is false if the URL leaves out the search text, and so would load other rows.
func (l Listing) isSearchInURL() bool {
	return l.URL.Query().Get("search") == l.Search
}

// isNarrowed reports whether a search, a filter or a later page may be why there are no rows.
func (l Listing) isNarrowed() bool {
	return l.Search != "" || l.Offset > 0 || len(l.filters()) > 0
}

// unfilteredURL is the URL of the whole list, in the same order and range.
func (l Listing) unfilteredURL() string {
	u := l.URL
	for _, name := range []string{"search", showParam, string(ByPlan), string(ByAccount), string(ByKey)} {
		u = withParameter(u, name, "")
	}
	return WithQuery(u, "page", "")
}

func (l Listing) pageNumber() int {
	return l.Offset/l.Limit + 1
}

func (l Listing) pageURL(number int) string {
	return WithQuery(l.URL, "page", strconv.Itoa(number))
}

// searchURL is the URL that the search box posts to.
func (l Listing) searchURL() string {
	return WithQuery(l.URL, "search", "")
}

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
