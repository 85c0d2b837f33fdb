package model

import (
	"fmt"
	"slices"
)

// MaxListTextBytes limits a list that is typed or pasted into a form, with its line breaks and padding.
const MaxListTextBytes = 256 << 10

// cleanList replaces a short list with its cleaned items, without duplicates. An empty list becomes nil,
// so that equal values compare equal. The error is [Problems].
func cleanList(field string, list *[]string, maxItems int, clean func(*string) error) error {
	if len(*list) > maxItems {
		return Invalid(field, fmt.Sprintf("at most %d are allowed", maxItems))
	}
	var (
		problems Problems
		cleaned  []string
	)
	for i, item := range *list {
		problems.Add(ItemPath(field, i), clean(&item))
		if !slices.Contains(cleaned, item) {
			cleaned = append(cleaned, item)
		}
	}
	*list = cleaned
	return problems.Err()
}
