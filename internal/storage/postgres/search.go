package postgres

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/quotaline/quotaline/internal/model"

	"golang.org/x/text/unicode/norm"
)

// search is the words that a row must all contain, in any order. Postgres folds
// case by the database's locale, which may know only ASCII, or may lower "I" to a
// dotless "ı". So words are folded in Go, and columns under the collation "C".
//
// No part of the text may be ignored. Pages rely on it: a text that has found a
// row is made of stored names, so it is no secret.
type search struct {
	words []string
	// accented are the words in lower case alone, as email addresses are stored.
	accented []string
}

var (
	spacedSlash = regexp.MustCompile(`[\s\p{Z}]*/[\s\p{Z}]*`)
	// mask stands for the hidden part of a secret, as in "****6aqq".
	mask = regexp.MustCompile(`[*•]{2,}`)
	// plainLetters has the letters that Unicode does not decompose.
	plainLetters = strings.NewReplacer("ß", "ss", "ł", "l", "ø", "o", "đ", "d", "æ", "ae", "œ", "oe")
	likeEscapes  = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
)

// hintPrefix is the folded form of the ellipsis that pages put before a key's hint.
const hintPrefix = "..."

func searchOf(p model.Page) search {
	text := storable(p.Search)
	return search{words: wordsOf(fold(text)), accented: wordsOf(norm.NFC.String(strings.ToLower(text)))}
}

// keySearchOf also reads a key's name and hint as pages and other products write them.
func keySearchOf(p model.Page) search {
	p.Search = spacedSlash.ReplaceAllString(mask.ReplaceAllString(p.Search, hintPrefix), "/")
	return searchOf(p)
}

func wordsOf(text string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(text)))
}

// fold removes case, accents and invisible characters.
func fold(text string) string {
	const firstAccent, lastAccent = '\u0300', '\u036f'
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && ((r >= firstAccent && r <= lastAccent) || unicode.Is(unicode.Cf, r)) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // some letters have two lower-case forms
	}, norm.NFKD.String(text))
	return plainLetters.Replace(plain)
}

// matches is the search for text that SQL cannot fold.
func (s search) matches(text string) bool {
	text = fold(text)
	return !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(text, word) })
}

// likeAll is the condition that a text matches all the patterns in a parameter. The
// coalesce hides it from the planner. That has no statistics of the text, would expect
// few matches, and so would read and sort every row when the first ones fill the page.
func likeAll(text, patterns string) string {
	return "coalesce(" + text + " LIKE ALL(" + patterns + "), false)"
}

// patterns are the words for LIKE ALL. Without any, every row matches.
func (s search) patterns() []string {
	return likePatterns(s.words)
}

// emailPatterns are for a second LIKE ALL, on text that may hold an email address.
func (s search) emailPatterns() []string {
	return likePatterns(s.accented)
}

func likePatterns(words []string) []string {
	return column(words, func(word *string) string { return "%" + likeEscapes.Replace(*word) + "%" })
}
