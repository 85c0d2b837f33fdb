package console

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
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
		item := itemFieldPattern.FindStringSubmatch(name)
		if item == nil {
			form.fields[name] = value
			continue
		}
		index, _ := strconv.Atoi(item[2])
		for len(form.lists[item[1]]) <= index {
			form.lists[item[1]] = append(form.lists[item[1]], url.Values{})
		}
		form.lists[item[1]][index][item[3]] = value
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
	for _, rule := range f.lists["rules"] {
		if from, to := rule.Get("former_name"), strings.TrimSpace(rule.Get("name")); from != "" && from != to {
			renames[from] = to
		}
	}
	return renames
}

// editList applies an action such as "add rule" or "up costs 2", and returns the field to focus.
func (f planForm) editList(action string) (focus string) {
	verb, target, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(target, " ")
	index, _ := strconv.Atoi(number)
	items := f.lists[list]
	switch {
	case verb == "add":
		var item url.Values
		list, index, item = f.newItem(target)
		items = slices.Insert(f.lists[list], index, item)
	case index < 0 || index >= len(items):
		return ""
	case verb == "remove":
		items = slices.Delete(items, index, index+1)
		index = min(index, len(items)-1)
	case verb == "up" && index > 0:
		items[index], items[index-1] = items[index-1], items[index]
		index--
	case verb == "down" && index < len(items)-1:
		items[index], items[index+1] = items[index+1], items[index]
		index++
	}
	f.lists[list] = items
	return model.ItemPath(list, index) + map[string]string{"rules": ".limit", "costs": ".route", "prices": ".when"}[list]
}

// newItem returns a new cost, price, quota or rule, and its place.
func (f planForm) newItem(kind string) (list string, index int, item url.Values) {
	switch kind {
	case "cost":
		return "costs", len(f.lists["costs"]), url.Values{"route": {""}, "cost": {"5"}}
	case "price":
		index = len(f.lists["prices"])
		if index > 0 && matchesAll(f.lists["prices"][index-1]) { // No price can apply after that one.
			index--
		}
		return "prices", index, url.Values{"when": {""}}
	case "quota":
		return "rules", len(f.lists["rules"]), url.Values{"name": {f.unusedRuleName("monthly")}, "limit": {"10,000"}, "window": {"month"}, "per": {"account"}}
	}
	return "rules", len(f.lists["rules"]), url.Values{"name": {f.unusedRuleName("rate")}, "limit": {"100"}, "window": {"minute"}, "per": {"key"}}
}

func (f planForm) dropBlankPrices() {
	f.lists["prices"] = slices.DeleteFunc(f.lists["prices"], func(price url.Values) bool {
		return matchesAll(price) && strings.TrimSpace(price.Get("each")+price.Get("per_million")) == ""
	})
}

func matchesAll(price url.Values) bool {
	return strings.TrimSpace(price.Get("when")+price.Get("route")) == ""
}

func (f planForm) unusedRuleName(base string) string {
	name := base
	taken := func(rule url.Values) bool { return strings.EqualFold(rule.Get("name"), name) }
	for n := 2; slices.ContainsFunc(f.lists["rules"], taken); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}
