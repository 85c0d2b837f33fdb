package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	maxMetadataPairs       = 32
	maxMetadataNameLength  = 64
	maxMetadataValueLength = 500
)

// Metadata is the operator's own data about an account. Customers never see it.
type Metadata map[string]string

// normalize returns nil for empty metadata, so that equal accounts compare equal. The error is [Problems].
func (m Metadata) normalize() (Metadata, error) {
	switch {
	case len(m) == 0:
		return nil, nil
	case len(m) > maxMetadataPairs:
		return nil, Invalid("", fmt.Sprintf("at most %d pairs are allowed", maxMetadataPairs))
	}
	var problems Problems
	for _, name := range m.Names() {
		if strings.TrimSpace(name) == "" {
			problems.Add("", errors.New("each pair needs a name"))
		} else if err := checkText(name, maxMetadataNameLength); err != nil {
			problems.Add("", fmt.Errorf("the name %.20q %w", name, err))
		} else {
			problems.Add(name, checkText(m[name], maxMetadataValueLength))
		}
	}
	return m, problems.Err()
}

// Names returns the names of the pairs, sorted.
func (m Metadata) Names() []string {
	return slices.Sorted(maps.Keys(m))
}

// Lines writes each pair as "name: value". It quotes any text that [ParseMetadata] would otherwise misread.
func (m Metadata) Lines() (lines []string) {
	quoteIf := func(needed bool, text string) string {
		if needed || text != strings.TrimSpace(text) || strings.HasPrefix(text, `"`) || strings.ContainsAny(text, "\r\n") {
			return strconv.Quote(text)
		}
		return text
	}
	for _, name := range m.Names() {
		lines = append(lines, quoteIf(strings.ContainsAny(name, ":="), name)+": "+quoteIf(m[name] == "", m[name]))
	}
	return lines
}

// ParseMetadata reads one pair from each line, written as "name: value" or "name=value". Either part
// may be in double quotes. It skips blank lines.
func ParseMetadata(text string) (Metadata, error) {
	metadata, number := Metadata{}, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		quotedName, _ := strconv.QuotedPrefix(line)
		separator := strings.IndexAny(line[len(quotedName):], ":=")
		if separator < 0 {
			return nil, fmt.Errorf(`line %d has no colon; write each pair as "name: value"`, number)
		}
		separator += len(quotedName)
		name := unquote(line[:separator])
		if _, isRepeat := metadata[name]; isRepeat {
			return nil, fmt.Errorf("line %d repeats the name %.64q; keep one", number, name)
		}
		metadata[name] = unquote(line[separator+1:])
		if len(metadata) > maxMetadataPairs {
			break // Validation reports the limit.
		}
	}
	return metadata, nil
}

// unquote trims the text, and removes its double quotes if it has them.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return unquoted
	}
	return text
}
