package console

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/ui"
)

// planForm holds the plan editor's raw input: the plan's own fields, and the fields of each item in
// the lists "rules", "costs" and "prices".
type planForm struct {
	fields   url.Values
	lists    map[string][]url.Values
	currency model.Currency
}

var itemFieldPattern = regexp.MustCompile(`^(rules|costs|prices)\[(\d{1,3})\]\.(\w+)$`)

func parsePlanForm(values url.Values, currency model.Currency) planForm {
	form := planForm{fields: url.Values{}, lists: map[string][]url.Values{}, currency: currency}
	for name, value := range values {
		match := itemFieldPattern.FindStringSubmatch(name)
		if match == nil {
			form.fields[name] = value
			continue
		}
		list, field := match[1], match[3]
		index, _ := strconv.Atoi(match[2]) // The pattern matches only digits.
		for len(form.lists[list]) <= index {
			form.lists[list] = append(form.lists[list], url.Values{})
		}
		form.lists[list][index][field] = value
	}
	form.fields.Del("do")
	return form
}

// flatten is the inverse of parsePlanForm.
func (f planForm) flatten() *ui.Form {
	values := maps.Clone(f.fields)
	for list, items := range f.lists {
		for index, item := range items {
			for name, value := range item {
				values[model.ItemPath(list, index)+"."+name] = value
			}
		}
	}
	return &ui.Form{Values: values}
}

// setBase records which version the form edits, and the name that each rule has in that version.
func (f planForm) setBase(version *model.PlanVersion, formerNames []string) {
	f.fields.Set("name", version.Name)
	f.fields.Set("version", strconv.FormatInt(version.Version, 10))
	f.fields.Set("saved_at", strconv.FormatInt(version.SavedAt.Unix(), 10))
	for i, name := range formerNames {
		f.lists["rules"][i].Set("former_name", name)
	}
}

// isBasedOn reports whether the form edits the given version. It also compares the save time, because
// a deleted and recreated plan reuses version numbers. Pages from older instances omit the time.
func (f planForm) isBasedOn(version *model.PlanVersion) bool {
	savedAt := f.fields.Get("saved_at")
	return f.fields.Get("version") == strconv.FormatInt(version.Version, 10) &&
		(savedAt == "" || savedAt == strconv.FormatInt(version.SavedAt.Unix(), 10))
}

func (f planForm) renames() model.Renames {
	renames := model.Renames{}
	for i, to := range f.ruleNames() {
		if from := f.lists["rules"][i].Get("former_name"); from != "" && from != to {
			renames[from] = to
		}
	}
	return renames
}

func (f planForm) dropBlankPrices() {
	f.lists["prices"] = slices.DeleteFunc(f.lists["prices"], isBlankPrice)
}

func isBlankPrice(price url.Values) bool {
	return matchesAll(price) && strings.TrimSpace(price.Get("each")+price.Get("per_million")) == ""
}

func matchesAll(price url.Values) bool {
	return strings.TrimSpace(price.Get("when")+price.Get("route")) == ""
}

// quotaPeriod returns a quota's day or month, or "" for a rate limit. A rule with options that no quota
// can have counts as a rate limit, because only there does the editor show the fields that correct it.
func quotaPeriod(rule url.Values) limiter.Period {
	algorithm, consistency := limiter.Algorithm(rule.Get("algorithm")), limiter.Consistency(rule.Get("consistency"))
	if cmp.Or(algorithm, limiter.FixedWindow) != limiter.FixedWindow || cmp.Or(consistency, limiter.Exact) != limiter.Exact {
		return ""
	}
	_, period, _ := model.Window(rule.Get("window")).Parse()
	return period
}

func isQuota(rule url.Values) bool {
	return quotaPeriod(rule) != ""
}
