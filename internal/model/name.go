package model

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxNameBytes = 64

// Fold returns the canonical form of a name. Names are compared case-insensitively.
func Fold(name string) string {
	return strings.ToLower(name)
}

// IsName reports whether text is a valid name, and is therefore safe to look up.
func IsName(text string) bool {
	// "." and ".." cannot be used as URL path segments.
	return text != "" && len(text) <= maxNameBytes && text != "." && text != ".." && !strings.ContainsFunc(text, isNotForNames)
}

// isNotForNames is several times quicker than a regular expression, and every check's units and labels pass through it.
func isNotForNames(r rune) bool {
	isLetterOrDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !isLetterOrDigit && r != '.' && r != '_' && r != '-'
}

// CleanName trims a name and validates it.
func CleanName(name *string) error {
	*name = strings.TrimSpace(*name)
	switch {
	case *name == "":
		return errors.New("is required")
	case !IsName(*name):
		return errors.New(`must be 1 to 64 letters, digits, ".", "_" or "-", as in "acme-inc"`)
	}
	return nil
}

// uniqueNames detects duplicate names in a list.
type uniqueNames map[string]bool

func (seen uniqueNames) add(name string) error {
	if seen[Fold(name)] && name != "" {
		return fmt.Errorf("%q appears twice; names are compared without case", name)
	}
	seen[Fold(name)] = true
	return nil
}

// LimiterName returns the name by which the limiter knows an account or a key. It is the ID,
// so that a rename keeps the counters.
func LimiterName(id int64) string {
	return strconv.FormatInt(id, 10)
}

// IDOfLimiterName is the inverse of [LimiterName]. It returns 0 for an empty name.
func IDOfLimiterName(name string) int64 {
	id, _ := strconv.ParseInt(name, 10, 64)
	return id
}
