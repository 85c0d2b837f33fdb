package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The size limits of labels.
const (
	MaxLabels          = 8
	MaxLabelValueBytes = 128
	// MaxListedValues bounds a rule's limits, and each list of values in a selector.
	MaxListedValues = 256
)

// Labels describe a check or a key, as in {"model": "large"}. Names are folded, and values compared exactly.
type Labels map[string]string

// Normalize returns the labels with their names folded, and without those that are empty. It returns
// the same map if that changes nothing. The error is [Problems], with paths below the field.
func (l Labels) Normalize() (Labels, error) {
	if len(l) > MaxLabels {
		return nil, tooManyLabels(len(l))
	}
	isCanonical := true
	for name, value := range l {
		isCanonical = isCanonical && IsName(name) && name == Fold(name) && CheckLabelValue(value) == nil
	}
	if isCanonical && len(l) > 0 {
		return l, nil
	}
	normalized, err := foldNames(l, func(value string) (string, error) {
		if value == "" {
			return "", nil
		}
		return value, CheckLabelValue(value)
	})
	maps.DeleteFunc(normalized, func(_, value string) bool { return value == "" })
	if len(normalized) == 0 {
		normalized = nil
	}
	return normalized, err
}

func tooManyLabels(count int) error {
	return Invalid("", fmt.Sprintf("at most %d labels are allowed, not %d; leave some out", MaxLabels, count))
}

// String returns the labels as in "model=large, project=search".
func (l Labels) String() string {
	pairs := make([]string, 0, len(l))
	for _, name := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, name+"="+l[name])
	}
	return strings.Join(pairs, ", ")
}

// ParseLabels reads labels as people type them: pairs of name=value or name: value, between commas or on separate lines.
func ParseLabels(text string) (Labels, error) {
	labels := Labels{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		pair = strings.TrimSpace(pair)
		if pair == "" {
			continue
		}
		i := strings.IndexAny(pair, "=:")
		if i < 0 {
			return nil, Invalid("", fmt.Sprintf("%.40q needs a name and a value, as in model=large", pair))
		}
		name := strings.TrimSpace(pair[:i])
		if _, twice := labels[name]; twice {
			return nil, Invalid("", fmt.Sprintf("%.80q appears twice", name))
		}
		labels[name] = strings.TrimSpace(pair[i+1:])
	}
	return labels.Normalize()
}

// CheckLabelValue returns an error for a value that a label cannot have.
func CheckLabelValue(value string) error {
	switch {
	case value == "":
		return errors.New("needs a value")
	case len(value) > MaxLabelValueBytes:
		return fmt.Errorf("a label's value must be at most %d bytes", MaxLabelValueBytes)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return errors.New("a label's value must be UTF-8 text without control characters")
	}
	return nil
}

// foldNames returns a copy of a map with its keys validated as names and folded, and its values converted.
// It returns nil for an empty map. The error is [Problems].
func foldNames[In, Out any](named map[string]In, convert func(In) (Out, error)) (folded map[string]Out, _ error) {
	var problems Problems
	seen := uniqueNames{}
	for _, written := range slices.Sorted(maps.Keys(named)) {
		name := written
		if err := CleanName(&name); err != nil {
			problems.Add("", fmt.Errorf("the name %.80q %w", written, err))
			continue
		}
		problems.Add("", seen.add(name))
		value, err := convert(named[written])
		problems.Add(name, err)
		if folded == nil {
			folded = make(map[string]Out, len(named))
		}
		folded[Fold(name)] = value
	}
	return folded, problems.Err()
}
