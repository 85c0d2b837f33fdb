package route

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// noMatch is a position after that of every pattern.
const noMatch = math.MaxInt

// Index finds the first of a list of patterns that matches a route, ignoring case. The patterns form a
// tree of segments, so a search visits only those that share a prefix with the route. An Index is
// safe for concurrent use.
type Index struct {
	patterns []Pattern
	names    []string
	root     node
}

// node stands for the leading segments that some patterns share.
type node struct {
	segment segment // the last of those segments
	// first is the position of the first pattern at or below the node.
	first int
	// children are indexed by the [foldedHash] of a literal segment. Those with a placeholder are in
	// placeholders instead.
	children     map[uint64][]*node
	placeholders []*node
	// ends holds the positions of the patterns that have no further segment, in ascending order.
	ends []int
}

// NewIndex indexes a list of patterns. It leaves out those that are invalid, since they match nothing.
func NewIndex(patterns []string) *Index {
	x := new(Index)
	for _, text := range patterns {
		pattern, err := ParsePattern(text)
		if err != nil {
			continue
		}
		position, n := len(x.patterns), &x.root
		for _, s := range pattern.segments {
			n = n.child(s, position)
		}
		n.ends = append(n.ends, position)
		x.patterns = append(x.patterns, pattern)
		x.names = append(x.names, patternName(text))
	}
	return x
}

// child returns the child for a segment, and adds it if the pattern at position is the first to need it.
func (n *node) child(s segment, position int) *node {
	siblings := n.placeholders
	if s.isLiteral() {
		siblings = n.children[foldedHash(s[0])]
	}
	for _, sibling := range siblings {
		if slices.Equal(sibling.segment, s) {
			return sibling
		}
	}
	child := &node{segment: s, first: position}
	if !s.isLiteral() {
		n.placeholders = append(n.placeholders, child)
		return child
	}
	if n.children == nil {
		n.children = map[uint64][]*node{}
	}
	n.children[foldedHash(s[0])] = append(siblings, child)
	return child
}

// lookup returns the endpoint name of the first pattern that matches.
func (x *Index) lookup(r Route) (name string, found bool) {
	position := x.search(&x.root, r.method, r.path[1:], noMatch)
	if position == noMatch {
		return "", false
	}
	return x.names[position], true
}

// search returns the position of the first pattern at or below n that matches the rest of a path, or
// best if that is lower.
func (x *Index) search(n *node, method, rest string, best int) int {
	for _, position := range n.ends {
		p := &x.patterns[position]
		if (rest == "" || p.hasWildcard) && p.matchesMethod(method) {
			best = min(best, position)
			break
		}
	}
	if rest == "" {
		return best
	}
	text, rest, _ := strings.Cut(rest, "/")
	var literals []*node
	if len(n.children) > 0 {
		literals = n.children[foldedHash(text)]
	}
	for _, children := range [...][]*node{literals, n.placeholders} {
		for _, child := range children {
			if child.first < best && child.segment.matches(text, true) {
				best = x.search(child, method, rest, best)
			}
		}
	}
	return best
}

// foldedHash returns an FNV-1a hash that is the same for texts that [strings.EqualFold] considers equal.
// Unlike a folded copy of the text, it needs no allocation.
func foldedHash(text string) uint64 {
	const offsetBasis, prime = 14695981039346656037, 1099511628211
	hash := uint64(offsetBasis)
	for _, r := range text {
		hash = (hash ^ uint64(foldRune(r))) * prime
	}
	return hash
}

// foldRune returns the lowest rune that differs from r only in case.
func foldRune(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z':
		return r - 'a' + 'A'
	case r < utf8.RuneSelf:
		return r
	}
	lowest := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		lowest = min(lowest, other)
	}
	return lowest
}
