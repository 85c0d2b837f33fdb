package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// Fold returns the form in which names are compared.
func Fold(name string) string {
	return strings.ToLower(name)
}

// IsName reports whether text could be a name, and so is safe to look up.
func IsName(text string) bool {
	// "." and ".." could not be addressed in a URL.
	return namePattern.MatchString(text) && text != "." && text != ".."
}

// CleanName trims a name and checks it.
func CleanName(name *string) error {
	switch *name = strings.TrimSpace(*name); {
	case *name == "":
		return errors.New("is required")
	case !IsName(*name):
		return errors.New(`must be 1 to 64 letters, digits, ".", "_" or "-", as in "acme-inc"`)
	}
	return nil
}

// CleanText trims free text and checks that it can be stored and shown.
func CleanText(text *string, longest int) error {
	*text = strings.TrimSpace(strings.ReplaceAll(*text, "\r\n", "\n"))
	switch {
	case !utf8.ValidString(*text):
		return errors.New("must be UTF-8 text")
	case strings.ContainsFunc(*text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }),
		strings.ContainsAny(*text, "\ufffe\uffff"): // which YAML cannot hold
		return errors.New("cannot contain control characters")
	case utf8.RuneCountInString(*text) > longest:
		return fmt.Errorf("must be at most %s characters", FormatAmount(int64(longest)))
	}
	return nil
}

var choiceSeparators = strings.NewReplacer(" ", "_", "-", "_")

// cleanChoice makes "Token Bucket" and "token-bucket" read as "token_bucket".
func cleanChoice[T ~string](choice *T) {
	*choice = T(choiceSeparators.Replace(Fold(strings.TrimSpace(string(*choice)))))
}

// uniqueNames finds the second use of a name in a list.
type uniqueNames map[string]bool

func (seen uniqueNames) add(name string) error {
	if seen[Fold(name)] && name != "" {
		return fmt.Errorf("%q appears twice; names are compared without case", name)
	}
	seen[Fold(name)] = true
	return nil
}
