package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// Truncate keeps a huge form from being rendered back as a page several times its size. It leaves a
// form of ordinary size alone, and otherwise cuts each value to the longest valid length of any field.
// If one of the given fields is a [LongList], each of its items is cut instead.
func (f *Form) Truncate(fields ...Field) {
	const maxUntruncatedBytes = 16 << 10
	size := 0
	for name := range f.Values {
		size += len(f.Get(name))
	}
	if size <= maxUntruncatedBytes {
		return
	}
	for name := range f.Values {
		if slices.ContainsFunc(fields, func(field Field) bool { return field.Name == name && field.Kind == LongList }) {
			f.Set(name, truncateList(f.Get(name)))
		} else {
			f.Set(name, truncateValue(f.Get(name)))
		}
	}
}

func truncateValue(text string) string {
	const maxValueLength = 2000
	return fmt.Sprintf("%.*s", maxValueLength, text)
}

// truncateList stops just past the size of the longest valid list, so that a list which has lost
// items is still too long to be saved.
func truncateList(text string) string {
	var kept strings.Builder
	for text != "" && kept.Len() <= model.MaxListTextBytes {
		end := strings.IndexAny(text, "\r\n\t ,;")
		if end < 0 {
			return kept.String() + truncateValue(text)
		}
		kept.WriteString(truncateValue(text[:end]) + text[end:end+1])
		text = text[end+1:]
	}
	return kept.String()
}
