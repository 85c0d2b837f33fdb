package page

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	pageSize      = 50
	maxPageNumber = 1_000_000
)

// List is a page with a search box.
type List struct {
	Listing ui.Listing
	View    templ.Component
}

// NewList builds a List from a view and the rows that were loaded for [Request.ListParams].
func NewList[T any](req *Request, rows report.List[T], view func(ui.Layout, ui.Listing, []T) templ.Component) List {
	listing := ui.NewListing(req.URL, req.ListParams(), rows)
	return List{Listing: listing, View: view(req.Layout, listing, rows.Items)}
}

// SearchableList registers a page with a search box and the given filters. The box uses POST, because its text
// may be a secret. A search for a key's secret redirects to the list with the first filter applied, if it has any.
func (r Routes) SearchableList(path string, load func(*Request) (List, error), filters ...ui.Filter) {
	r.isReadOnly = true
	r.Get(path, serveList(load, filters))
	r.Post(path, serveList(load, filters))
}

// LiveList registers a [Routes.SearchableList] that is also [Routes.Live].
func (r Routes) LiveList(path string, load func(*Request) (List, error), filters ...ui.Filter) {
	r.isReadOnly = true
	r.live(path, serveList(load, filters), func(req *Request) (templ.Component, error) {
		if err := req.acceptListParams(filters); err != nil {
			return nil, err
		}
		list, err := load(req)
		return list.View, err
	})
	r.Post(path, serveList(load, filters))
}

func serveList(load func(*Request) (List, error), filters []ui.Filter) func(*Request) error {
	return func(req *Request) error {
		if err := req.acceptListParams(filters); err != nil {
			return err
		}
		if found, err := req.redirectIfKeySecret(); found || err != nil {
			return err
		}
		list, err := load(req)
		if err != nil {
			return err
		}
		// The view builds its links from this URL when it is rendered, so they keep a search that was posted.
		req.URL.RawQuery = list.Listing.URL.RawQuery
		req.gin.Header("HX-Replace-Url", req.URL.RequestURI())
		return req.Render(http.StatusOK, list.View)
	}
}

func (req *Request) acceptListParams(filters []ui.Filter) error {
	req.filters = filters
	return CheckSearch(req.ListParams().Search)
}

// CheckSearch rejects a search that is too long.
func CheckSearch(text string) error {
	if utf8.RuneCountInString(text) > ui.MaxSearchLength {
		return model.Invalid("", "a search can have at most "+ui.Count(ui.MaxSearchLength, "character"))
	}
	return nil
}

// ListParams returns the filters, search text, sort order and page number that were requested.
func (req *Request) ListParams() model.ListParams {
	values := req.URL.Query()
	if req.Form != nil { // The search box posts its text. That of version 0.1.0 also posts the sort order.
		values = url.Values{"search": req.Form.Values["search"], "sort": slices.Concat(req.Form.Values["sort"], values["sort"])}
	}
	number, _ := strconv.Atoi(values.Get("page")) // an invalid number means the first page
	return model.ListParams{
		Filter: model.Filter{Plan: req.filterValue(ui.ByPlan), Account: req.filterValue(ui.ByAccount), Key: req.filterValue(ui.ByKey)},
		Search: values.Get("search"), Sort: values.Get("sort"), Offset: (min(max(number, 1), maxPageNumber) - 1) * pageSize, Limit: pageSize,
	}
}

func (req *Request) filterValue(filter ui.Filter) string {
	if !slices.Contains(req.filters, filter) {
		return ""
	}
	return strings.TrimSpace(req.Query(string(filter)))
}

// redirectIfKeySecret checks whether the search text is a key's secret. If so, it redirects to the
// list filtered by that key, or by its account or plan.
func (req *Request) redirectIfKeySecret() (found bool, _ error) {
	search := req.ListParams().Search
	if search == "" || len(req.filters) == 0 {
		return false, nil
	}
	owner, err := req.site.Report.KeyBySecret(req, req.Actor, search)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	message := "That is a secret of the key " + owner.Name().String() + "."
	if owner.RotatedAway {
		message = "That was a secret of the key " + owner.Name().String() + ", but it was rotated away and no longer works."
	}
	req.SetCookie(flashCookie, message, time.Minute)

	names := map[ui.Filter]string{ui.ByPlan: owner.Plan, ui.ByAccount: owner.Account, ui.ByKey: owner.Name().String()}
	filtered := req.filters[0].URL(req.URL.Path, names[req.filters[0]])
	if req.isHTMX() { // a full page load also clears the secret from the search box
		req.gin.Header("HX-Redirect", filtered)
	} else {
		req.gin.Redirect(http.StatusSeeOther, filtered)
	}
	return true, nil
}

// isSearch reports whether the request comes from a list's search box.
func (req *Request) isSearch() bool {
	return req.gin.GetHeader("HX-Target") == "results"
}
