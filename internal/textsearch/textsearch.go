// Package textsearch matches the words of a search against names, whatever their case and accents.
package textsearch

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// HintPrefix is the folded form of the ellipsis that pages put before a key's hint.
const HintPrefix = "..."

var (
	spacedSlash = regexp.MustCompile(`[\s\p{Z}]*/[\s\p{Z}]*`)
	// mask matches the hidden part of a secret, as in "****6aqq".
	mask = regexp.MustCompile(`[*•]{2,}`)
	// plainLetters transliterates the letters that Unicode does not decompose.
	plainLetters = strings.NewReplacer("ß", "ss", "ł", "l", "ø", "o", "đ", "d", "æ", "ae", "œ", "oe")
)

// Fold removes case, accents and invisible characters.
func Fold(text string) string {
	const firstAccent, lastAccent = '\u0300', '\u036f'
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(text)
	}
	plain := strings.Map(func(r rune) rune {
		if (r >= firstAccent && r <= lastAccent) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // some letters have two lower-case forms
	}, norm.NFKD.String(text))
	return plainLetters.Replace(plain)
}

// UniqueWords returns the distinct words of a text, sorted.
func UniqueWords(text string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(text)))
}

// NormalizeKey rewrites a key's name or hint from the forms that pages and other products show,
// such as "acme / production" and "****6aqq".
func NormalizeKey(text string) string {
	return spacedSlash.ReplaceAllString(mask.ReplaceAllString(text, HintPrefix), "/")
}

// Rank says how well something matches a query. A higher rank is a better match.
type Rank int

// The ranks.
const (
	NoMatch Rank = iota
	// HasWords means that each word is in one of the fields.
	HasWords
	// Prefix means that a field starts with the whole query.
	Prefix
	// Exact means that a field is the whole query.
	Exact
)

// Query is a parsed search. It is not safe for concurrent use.
type Query struct {
	phrase string
	words  []string
	folded []string // working memory of Rank
}

// Parse returns the query of a text. A query without words matches nothing.
func Parse(text string) *Query {
	text = Fold(text)
	return &Query{phrase: strings.Join(strings.Fields(text), " "), words: UniqueWords(text)}
}

// IsEmpty reports whether the query has no words.
func (q *Query) IsEmpty() bool {
	return len(q.words) == 0
}

// Rank matches the query against the fields of one thing.
func (q *Query) Rank(fields ...string) Rank {
	if q.IsEmpty() {
		return NoMatch
	}
	q.folded = q.folded[:0]
	for _, field := range fields {
		q.folded = append(q.folded, Fold(field))
	}
	for _, word := range q.words {
		if !slices.ContainsFunc(q.folded, func(field string) bool { return strings.Contains(field, word) }) {
			return NoMatch
		}
	}
	switch {
	case slices.Contains(q.folded, q.phrase):
		return Exact
	case slices.ContainsFunc(q.folded, func(field string) bool { return strings.HasPrefix(field, q.phrase) }):
		return Prefix
	}
	return HasWords
}

// HasWordIn reports whether a field has any of the query's words.
func (q *Query) HasWordIn(field string) bool {
	field = Fold(field)
	return slices.ContainsFunc(q.words, func(word string) bool { return strings.Contains(field, word) })
}
