package postgres

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/textsearch"
)

// search holds the words that a row must contain, in any order. Postgres folds case by the
// database's locale, which may know only ASCII, or may lower "I" to a dotless "ı". So words are
// folded in Go, and columns are folded under the collation "C".
//
// No part of the search text may be ignored. Pages rely on that: a text that matches a row consists
// of stored names, so it cannot be a secret.
type search struct {
	words []string
	// accented holds the words in lower case with their accents, which is how email addresses are stored.
	accented []string
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func parseSearch(p model.ListParams) search {
	text := sanitizeText(p.Search)
	return search{words: textsearch.UniqueWords(textsearch.Fold(text)), accented: textsearch.UniqueWords(norm.NFC.String(strings.ToLower(text)))}
}

// parseKeySearch also accepts a key's name and hint in the forms that pages and other products show.
func parseKeySearch(p model.ListParams) search {
	p.Search = textsearch.NormalizeKey(p.Search)
	return parseSearch(p)
}

// matches applies the search in Go, for text that SQL cannot fold.
func (s search) matches(text string) bool {
	text = textsearch.Fold(text)
	return !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(text, word) })
}

// likeAll returns the SQL condition that a text matches all the patterns in a parameter. The
// coalesce hides the condition from the planner, which has no statistics for the text. It would
// expect few matches, and so would read and sort every row even when the first rows fill the page.
func likeAll(text, patterns string) string {
	return "coalesce(" + text + " LIKE ALL(" + patterns + "), false)"
}

// patterns returns the words as patterns for LIKE ALL. With no words, every row matches.
func (s search) patterns() []string {
	return likePatterns(s.words)
}

// emailPatterns returns the patterns for a text that may hold an email address.
func (s search) emailPatterns() []string {
	return likePatterns(s.accented)
}

func likePatterns(words []string) []string {
	return column(words, func(word *string) string { return "%" + likeEscapes.Replace(*word) + "%" })
}

// orderClause returns an ORDER BY clause for comma-separated terms. For a reversed list, it flips the direction of each
// term.
func orderClause(order string, p model.ListParams) string {
	if !p.Reverse {
		return " ORDER BY " + order
	}
	terms := strings.Split(order, ", ")
	for i, term := range terms {
		if ascending, isDescending := strings.CutSuffix(term, " DESC"); isDescending {
			terms[i] = ascending
		} else {
			terms[i] += " DESC"
		}
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

func limitClause(p model.ListParams) string {
	return fmt.Sprintf(" LIMIT nullif(%d, 0) OFFSET %d", p.Limit, p.Offset)
}

// foldFilter normalizes a filter of a [model.ListParams] for comparison in a query.
func foldFilter(name string) string {
	return model.Fold(sanitizeText(strings.TrimSpace(name)))
}
