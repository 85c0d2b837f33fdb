package route

import (
	"slices"
	"strings"
)

// Merge adds patterns to a list in which the first match wins. Each goes before the first pattern that
// would hide it, so "/users/me" precedes "/users/{id}" and HEAD precedes GET. A pattern is not added if
// the list has one that matches the same routes. The list's own patterns keep their order.
func Merge(list, additions []string) ([]string, error) {
	texts := slices.Concat(list, additions)
	patterns := make([]*Pattern, 0, len(texts))
	merged := make([]string, 0, len(texts))
	for i, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			return nil, err
		}
		position, isNew := len(patterns), true
		if i >= len(list) {
			position, isNew = pattern.positionIn(patterns)
		}
		if isNew {
			patterns = slices.Insert(patterns, position, &pattern)
			merged = slices.Insert(merged, position, text)
		}
	}
	return merged, nil
}

// positionIn returns the last position at which no earlier pattern would hide p. If it can, it also
// precedes those that would hide it for one method, as "GET /users/{id}" does "/users/me".
func (p *Pattern) positionIn(list []*Pattern) (position int, isNew bool) {
	position = len(list)
	for i, other := range slices.Backward(list) {
		if !other.coversPath(p) {
			continue
		}
		hidesAllMethods := other.matchesMethod(p.method)
		if hidesAllMethods && p.covers(other) {
			return i, false
		}
		hidesOneMethod := p.matchesMethod(other.method) && !p.coversPath(other)
		if hidesAllMethods || (hidesOneMethod && !slices.ContainsFunc(list[i:], p.covers)) {
			position = i
		}
	}
	return position, true
}

// covers reports whether p matches every route that other matches, ignoring case.
func (p *Pattern) covers(other *Pattern) bool {
	return p.matchesMethod(other.method) && p.coversPath(other)
}

func (p *Pattern) coversPath(other *Pattern) bool {
	lengthFits := len(other.segments) == len(p.segments) && !other.hasWildcard
	if p.hasWildcard {
		lengthFits = len(other.segments) >= len(p.segments)
	}
	if !lengthFits {
		return false
	}
	for i, s := range p.segments {
		// No literal has a brace, so only a placeholder of p can match a placeholder of other.
		if !s.matches(strings.Join(other.segments[i], "{"), true) {
			return false
		}
	}
	return true
}
