package console

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// firstFields maps each list to the field that gets the focus when an item is added or moved.
var firstFields = map[string]string{"rules": "limit", "costs": "route", "prices": "each"}

// editList applies an action such as "add rule" or "up costs 2". It returns the field to focus or, if
// the action has emptied a section, the action of that section's Add button.
func (f planForm) editList(action string) (focus string) {
	verb, target, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(target, " ")
	index, _ := strconv.Atoi(number)
	switch {
	case verb == "add":
		list, index = f.add(target)
	case index < 0 || index >= len(f.lists[list]):
		return ""
	case verb == "up":
		index = f.move(list, index, -1)
	case verb == "down":
		index = f.move(list, index, +1)
	case verb == "remove":
		kind := itemKind(list, f.lists[list][index])
		index = f.remove(list, index)
		if index < 0 {
			return "add " + kind
		}
	}
	return model.ItemPath(list, index) + "." + firstFields[list]
}

// itemKind returns "rule" for a rate limit, or else "quota", "cost" or "price". Each kind has a section
// of the editor, but rate limits and quotas stay one list, so that a plan keeps the order of its rules.
func itemKind(list string, item url.Values) string {
	if list == "rules" && isQuota(item) {
		return "quota"
	}
	return strings.TrimSuffix(list, "s")
}

// find returns the index of the first item of a kind, searching from an index in steps of +1 or -1.
// It returns -1 if there is none.
func (f planForm) find(list, kind string, from, step int) int {
	for i := from; i >= 0 && i < len(f.lists[list]); i += step {
		if itemKind(list, f.lists[list][i]) == kind {
			return i
		}
	}
	return -1
}

// add inserts a new item at the end of its section, and returns its place.
func (f planForm) add(kind string) (list string, index int) {
	switch kind {
	case "cost":
		return f.insert("costs", len(f.lists["costs"]), url.Values{"route": {""}, "cost": {"5"}})
	case "price":
		end := len(f.lists["prices"])
		if end > 0 && matchesAll(f.lists["prices"][end-1]) { // A price after the catch-all would never apply.
			end--
		}
		return f.insert("prices", end, url.Values{"when": {""}})
	case "quota":
		return f.insert("rules", len(f.lists["rules"]), url.Values{"limit": {"10,000"}, "window": {"month"}, "per": {"account"}})
	default:
		last := f.find("rules", "rule", len(f.lists["rules"])-1, -1)
		return f.insert("rules", last+1, url.Values{"limit": {"100"}, "window": {"minute"}, "per": {"key"}})
	}
}

func (f planForm) insert(list string, index int, item url.Values) (string, int) {
	f.lists[list] = slices.Insert(f.lists[list], index, item)
	return list, index
}

// move swaps an item with its neighbour in its section, and returns its new index.
func (f planForm) move(list string, index, step int) int {
	items := f.lists[list]
	neighbour := f.find(list, itemKind(list, items[index]), index+step, step)
	if neighbour < 0 {
		return index
	}
	items[index], items[neighbour] = items[neighbour], items[index]
	return neighbour
}

// remove deletes an item, and returns the index of the nearest one left in its section, or -1.
func (f planForm) remove(list string, index int) int {
	kind := itemKind(list, f.lists[list][index])
	f.lists[list] = slices.Delete(f.lists[list], index, index+1)
	if next := f.find(list, kind, index, +1); next >= 0 {
		return next
	}
	return f.find(list, kind, index-1, -1)
}
