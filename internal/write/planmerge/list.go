package planmerge

import (
	"reflect"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

type listItem interface {
	model.Rule | model.Cost | model.Price
}

// keyedList is an ordered list whose items have keys that identify them across versions.
type keyedList[T listItem] struct {
	keys  []string
	items map[string]T
}

func (l *keyedList[T]) add(key string, item T) {
	if l.items == nil {
		l.items = map[string]T{}
	}
	l.keys = append(l.keys, key)
	l.items[key] = item
}

// find returns the item with that key, or nil.
func (l *keyedList[T]) find(key string) *T {
	if item, found := l.items[key]; found {
		return &item
	}
	return nil
}

// listMerger makes a three-way merge of a plan's rules, costs or prices.
type listMerger[T listItem] struct {
	name            string
	label, describe func(*T) string
	valid           func(T) bool
	// amount formats one of an item's amounts.
	amount func(*T, int64) string
}

func (m listMerger[T]) merge(base, theirs, mine keyedList[T]) (merged keyedList[T], conflicts []Conflict) {
	order, conflicts := m.mergeOrder(base, theirs, mine)
	for _, key := range order {
		item, found := m.mergeItem(base.find(key), theirs.find(key), mine.find(key))
		if item != nil {
			merged.add(key, *item)
		}
		conflicts = append(conflicts, found...)
	}
	return merged, conflicts
}

// mergeItem merges one item. A nil argument or result means that the item is absent from that version.
func (m listMerger[T]) mergeItem(base, theirs, mine *T) (*T, []Conflict) {
	switch {
	case reflect.DeepEqual(mine, base):
		return theirs, nil
	case reflect.DeepEqual(theirs, base), reflect.DeepEqual(theirs, mine):
		return mine, nil
	case mine == nil:
		return nil, []Conflict{{Field: m.label(theirs), Theirs: m.describe(theirs)}}
	case theirs == nil:
		return mine, []Conflict{{Field: m.label(mine), Mine: m.describe(mine)}}
	}
	if base != nil {
		if merged, conflicts := mergeFields(m.label(mine)+", ", *base, *theirs, *mine, m.amount); m.valid(merged) {
			return &merged, conflicts
		}
	}
	return mine, []Conflict{{Field: m.label(mine), Theirs: m.describe(theirs), Mine: m.describe(mine)}}
}

// mergeOrder returns the keys of both sides, in the order of the side that reordered them (the leader).
// A key that only the follower has is inserted after its predecessor in the follower's list, and after
// any keys that the leader added at that position.
func (m listMerger[T]) mergeOrder(base, theirs, mine keyedList[T]) (order []string, conflicts []Conflict) {
	leader, follower := theirs, mine
	if !sameOrder(base, mine) {
		leader, follower = mine, theirs
		if !sameOrder(base, theirs) && !sameOrder(theirs, mine) {
			conflicts = []Conflict{{Field: "order of " + m.name, Theirs: m.labels(theirs), Mine: m.labels(mine)}}
		}
	}
	order = slices.Clone(leader.keys)
	addedByLeader := func(key string) bool { return follower.find(key) == nil && base.find(key) == nil }
	next := 0
	for _, key := range follower.keys {
		if !slices.Contains(order, key) {
			for next < len(order) && addedByLeader(order[next]) {
				next++
			}
			order = slices.Insert(order, next, key)
		}
		next = slices.Index(order, key) + 1
	}
	return order, conflicts
}

// sameOrder reports whether the items that both lists have are in the same order.
func sameOrder[T listItem](a, b keyedList[T]) bool {
	shared := func(keys []string) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return a.find(key) == nil || b.find(key) == nil })
	}
	return slices.Equal(shared(a.keys), shared(b.keys))
}

func (m listMerger[T]) labels(list keyedList[T]) string {
	labels := make([]string, len(list.keys))
	for i, key := range list.keys {
		labels[i] = m.label(list.find(key))
	}
	return strings.Join(labels, ", ")
}
