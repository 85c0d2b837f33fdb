package consoleui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/textsearch"
	"github.com/quotaline/quotaline/web/ui"
)

// searchGroups puts the group with the best match first, because Enter opens the first result.
func searchGroups(layout ui.Layout, text string, results report.SearchResults) []ui.PaletteGroup {
	if results.Secret != nil {
		return []ui.PaletteGroup{{Label: "Keys", Total: 1, Results: []ui.PaletteResult{secretResult(results.Secret)}}}
	}
	groups := []ui.PaletteGroup{
		searchGroup("Accounts", results.Accounts, accountResult),
		searchGroup("Plans", results.Plans, planResult),
		pageGroup(layout, textsearch.Parse(text)),
		searchGroup("Keys", results.Keys, keyResult),
	}
	slices.SortStableFunc(groups, func(a, b ui.PaletteGroup) int { return cmp.Compare(b.Rank, a.Rank) })
	return slices.DeleteFunc(groups, func(group ui.PaletteGroup) bool { return group.Total == 0 })
}

func searchGroup[T any](label string, matches report.Matches[T], result func(T) ui.PaletteResult) ui.PaletteGroup {
	group := ui.PaletteGroup{Label: label, Total: matches.Total, Rank: matches.Rank}
	for _, item := range matches.Items {
		group.Results = append(group.Results, result(item))
	}
	return group
}

func accountResult(account report.AccountMatch) ui.PaletteResult {
	result := ui.PaletteResult{URL: AccountURL(account.Name), Title: account.Name}
	var details []string
	if account.DisplayName != "" {
		details = append(details, account.DisplayName)
	}
	if account.ExternalID != "" {
		details = append(details, "External ID "+account.ExternalID)
	}
	if len(account.Emails) > 0 {
		details = append(details, "Email "+account.Emails[0])
	}
	result.Detail = strings.Join(append(details, "Plan "+account.Plan), " · ")
	if account.Suspended {
		result.Status = ui.Badge(ui.Bad, "Suspended")
	}
	return result
}

func keyResult(key report.KeyMatch) ui.PaletteResult {
	result := ui.PaletteResult{URL: KeyURL(key.Name), Title: key.Name.Account + " / " + key.Name.Key}
	if key.Hint != "" {
		result.Detail = "Ends in …" + key.Hint
	}
	if key.Status != model.KeyActive || key.Paused {
		result.Status = ui.KeyStatus(key.Status, key.Paused)
	}
	return result
}

func secretResult(owner *report.SecretOwner) ui.PaletteResult {
	result := ui.PaletteResult{URL: KeyURL(owner.Name()), Title: owner.Account + " / " + owner.Key, Detail: "That is a secret of this key"}
	if owner.RotatedAway {
		result.Detail = "That was a secret of this key, but it was rotated away and no longer works"
	}
	return result
}

func planResult(plan *model.Plan) ui.PaletteResult {
	const maxDetail = 80
	return ui.PaletteResult{URL: PlanURL(plan.Name), Title: plan.Name, Detail: model.Shorten(plan.Description, maxDetail)}
}

// pageGroup has the links of the navigation whose label starts with the search.
func pageGroup(layout ui.Layout, query *textsearch.Query) ui.PaletteGroup {
	found := ui.PaletteGroup{Label: "Pages"}
	for _, group := range append([]ui.NavGroup{{Links: layout.NavLinks}}, layout.NavGroups...) {
		for _, link := range group.Links {
			if rank := query.Rank(link.Label); rank >= textsearch.Prefix {
				found.Results = append(found.Results, ui.PaletteResult{URL: link.URL, Title: link.Label, Detail: group.Label})
				found.Total, found.Rank = found.Total+1, max(found.Rank, rank)
			}
		}
	}
	return found
}
