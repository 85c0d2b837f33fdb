package ui

import (
	"net/url"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// The query parameters of a list's preset, and of its order and direction.
const (
	showParam      = "show"
	sortParam      = "sort"
	directionParam = "order"
)

// reversedDirection returns the value of directionParam that reverses an order's default direction.
func reversedDirection(order report.ListOrder) string {
	if order.IsDescending() {
		return "asc"
	}
	return "desc"
}

// UsageListParams adds the page's range, and the preset and direction in its URL, to a list's parameters.
func UsageListParams(layout Layout, params model.ListParams) report.UsageListParams {
	query := layout.URL.Query()
	params.Reverse = query.Get(directionParam) == reversedDirection(report.ParseListOrder(params.Sort))
	return report.UsageListParams{ListParams: params, Preset: report.ParseListPreset(query.Get(showParam)), Range: layout.Range}
}

// UsageList is a page of accounts or keys, with their usage.
type UsageList struct {
	report.UsageList
	Listing Listing
	preset  report.ListPreset
}

// NewUsageList describes the requested page of accounts or keys.
func NewUsageList(u *url.URL, params report.UsageListParams, rows report.UsageList) UsageList {
	return UsageList{UsageList: rows, Listing: newListing(u, params.ListParams, rows.HasMatches, rows.NextOffset > 0), preset: params.Preset}
}

// isEmpty reports whether the list has no rows at all, and so nothing to search or narrow.
func (l UsageList) isEmpty() bool {
	return !l.HasMatches && !l.Listing.isNarrowed()
}

// showsPoints is false while every request costs one point, unless the list is sorted by points.
func (l UsageList) showsPoints() bool {
	return l.order() == report.OrderByCost || slices.ContainsFunc(l.Items, func(row report.UsageRow) bool { return row.Cost != row.Allowed })
}

func (l UsageList) presetTabs() []Link {
	tab := func(label string, preset report.ListPreset) Link {
		return Link{Label: label, URL: WithQuery(l.Listing.URL, showParam, string(preset)), Current: preset == l.preset}
	}
	tabs := []Link{tab("All", ""), tab("Near quota", report.ShowNearQuota), tab("Rate limited", report.ShowRateLimited)}
	if l.HasBalances || l.preset == report.ShowLowBalance {
		tabs = append(tabs, tab("Low balance", report.ShowLowBalance))
	}
	return append(tabs, tab("Unused", report.ShowUnused))
}

// emptyPreset says why the preset has no rows. The noun is "account" or "key".
func (l UsageList) emptyPreset(layout Layout, noun string) (title, explanation string) {
	if l.Listing.isNarrowed() {
		noun = "matching " + noun
	}
	switch l.preset {
	case report.ShowNearQuota:
		return "Nothing is near a quota", "No " + noun + " has used 80% or more of a quota."
	case report.ShowRateLimited:
		return "Nothing was rate limited", "No " + noun + " got a 429 in " + layout.RangePhrase() + "."
	case report.ShowLowBalance:
		return "No balance is low", "No " + noun + " is on a prepaid plan with a balance that is low or used up."
	default:
		return "Nothing is unused", "Every active " + noun + " made a request in " + layout.RangePhrase() + "."
	}
}

func (l UsageList) order() report.ListOrder {
	return report.ParseListOrder(l.Listing.Sort)
}

// ariaSort returns the list's direction if it is sorted by one of the orders, and otherwise "".
func (l UsageList) ariaSort(orders ...report.ListOrder) string {
	switch {
	case !slices.Contains(orders, l.order()):
		return ""
	case l.order().IsDescending() != l.Listing.Reverse:
		return "descending"
	}
	return "ascending"
}

// sortURL sorts the list by an order, or reverses the list if it has that order.
func (l UsageList) sortURL(order report.ListOrder) string {
	direction := ""
	if order == l.order() && !l.Listing.Reverse {
		direction = reversedDirection(order)
	}
	return WithQuery(withParameter(l.Listing.URL, sortParam, string(order)), directionParam, direction)
}
