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
	pageSize = 50
	lastPage = 1_000_000
)

// List is a page with a search box.
type List struct {
	Listing ui.Listing
	View    templ.Component
}

// ListOf shows the rows that were read for [Visit.Listing] with a view.
func ListOf[T any](v *Visit, rows report.List[T], view func(ui.Frame, ui.Listing, []T) templ.Component) List {
	listing := ui.ListingOf(v.URL, v.Listing(), rows)
	return List{Listing: listing, View: view(v.Frame, listing, rows.Items)}
}

// List registers a page with a search box, and the filters that it takes. The box
// posts its text, since that may be a secret. A search for a key's secret leads to
// the first of the filters.
func (r Routes) List(path string, load func(*Visit) (List, error), filters ...ui.Filter) {
	serve := func(v *Visit) error {
		v.filters = filters
		if utf8.RuneCountInString(v.Listing().Search) > ui.MaxSearchLength {
			return model.Invalid("", "a search can have at most "+ui.Count(ui.MaxSearchLength, "character"))
		}
		if found, err := v.filterBySecret(); found || err != nil {
			return err
		}
		list, err := load(v)
		if err != nil {
			return err
		}
		v.gin.Header("HX-Replace-Url", list.Listing.URL.RequestURI())
		return v.Render(http.StatusOK, list.View)
	}
	r.Get(path, serve)
	r.Query(path, serve)
}

// Listing reads a list's filters, search, order and page number.
func (v *Visit) Listing() model.Page {
	values := v.URL.Query()
	if v.Form != nil {
		values = url.Values{"search": v.Form.Values["search"], "sort": v.Form.Values["sort"]}
	}
	number, _ := strconv.Atoi(values.Get("page")) // anything else is the first
	return model.Page{
		Filter: model.Filter{Plan: v.filter(ui.ByPlan), Account: v.filter(ui.ByAccount), Key: v.filter(ui.ByKey)},
		Search: values.Get("search"), Sort: values.Get("sort"), Offset: (min(max(number, 1), lastPage) - 1) * pageSize, Limit: pageSize,
	}
}

func (v *Visit) filter(filter ui.Filter) string {
	if !slices.Contains(v.filters, filter) {
		return ""
	}
	return strings.TrimSpace(v.Query(string(filter)))
}

// filterBySecret answers a search for a key's secret with the list of what belongs to it.
func (v *Visit) filterBySecret() (found bool, _ error) {
	search := v.Listing().Search
	if search == "" {
		return false, nil
	}
	owner, err := v.site.Report.KeyBySecret(v, v.Actor, search)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	message := "That is a secret of the key " + owner.Name().String() + "."
	if owner.RotatedAway {
		message = "That was a secret of the key " + owner.Name().String() + ", but it was rotated away and no longer works."
	}
	v.setCookie(flashCookie, message, time.Minute)

	names := map[ui.Filter]string{ui.ByPlan: owner.Plan, ui.ByAccount: owner.Account, ui.ByKey: owner.Name().String()}
	filtered := v.filters[0].URL(v.URL.Path, names[v.filters[0]])
	if v.isPartial() { // a whole new page also empties the box
		v.gin.Header("HX-Redirect", filtered)
	} else {
		v.gin.Redirect(http.StatusSeeOther, filtered)
	}
	return true, nil
}

// isSearch reports whether the request comes from a list's search box.
func (v *Visit) isSearch() bool {
	return v.gin.GetHeader("HX-Target") == "results"
}
