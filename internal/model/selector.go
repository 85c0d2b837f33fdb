package model

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/quotaline/quotaline/limiter"
)

// Selector matches checks by their labels. For each label that it names, a check must have one of the values.
type Selector map[string]LabelValues

// LabelValues is one value or a list of them.
type LabelValues []string

// UnmarshalJSON implements [json.Unmarshaler].
func (v *LabelValues) UnmarshalJSON(text []byte) error {
	var single string
	if json.Unmarshal(text, &single) == nil {
		*v = LabelValues{single}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(v))
}

// MarshalJSON implements [json.Marshaler].
func (v LabelValues) MarshalJSON() ([]byte, error) {
	if len(v) == 1 {
		return json.Marshal(v[0])
	}
	return json.Marshal([]string(v))
}

func (s Selector) normalize() (Selector, error) {
	if len(s) > MaxLabels {
		return nil, tooManyLabels(len(s))
	}
	return foldNames(s, func(values LabelValues) (distinct LabelValues, _ error) {
		if len(values) == 0 || len(values) > MaxListedValues {
			return nil, fmt.Errorf("needs from 1 to %d values", MaxListedValues)
		}
		for _, value := range values {
			if err := CheckLabelValue(value); err != nil {
				return nil, err
			}
			if !slices.Contains(distinct, value) {
				distinct = append(distinct, value)
			}
		}
		return distinct, nil
	})
}

// Matches reports whether the selector matches a check with these labels.
func (s Selector) Matches(labels Labels) bool {
	for name, values := range s {
		if !slices.Contains(values, labels[name]) {
			return false
		}
	}
	return true
}

// Excludes reports whether the selector matches no check with these labels, whatever other labels the check has.
func (s Selector) Excludes(labels Labels) bool {
	for name, value := range labels {
		if values, isNamed := s[name]; isNamed && !slices.Contains(values, value) {
			return true
		}
	}
	return false
}

func (s Selector) limiterSelector() limiter.Selector {
	if len(s) == 0 {
		return nil
	}
	converted := make(limiter.Selector, len(s))
	for name, values := range s {
		converted[name] = values
	}
	return converted
}
