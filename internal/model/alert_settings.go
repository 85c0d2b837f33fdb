package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxThresholds     = 10
	maxRefusalMinutes = 60
)

var errThresholds = errors.New("must be whole percentages from 1 to 100, such as 80, 100")

// AlertSettings say what raises an event.
type AlertSettings struct {
	QuotaThresholds []int64 `json:"quota_thresholds" doc:"Percentages of a quota"`
	RefusalPercent  int64   `json:"refusal_percent" doc:"The 429 rate that counts as high; 0 for none"`
	RefusalMinutes  int64   `json:"refusal_minutes" doc:"For how many minutes in a row it must be"`
}

// AlertSettingsChange changes the settings that it gives.
type AlertSettingsChange struct {
	QuotaThresholds Optional[[]int64] `json:"quota_thresholds,omitzero" doc:"Up to 10 percentages; 80 and 100 by default, and [] for none"`
	RefusalPercent  Optional[*int64]  `json:"refusal_percent,omitzero" doc:"From 1 to 100; 50 by default, and 0 for none"`
	RefusalMinutes  Optional[*int64]  `json:"refusal_minutes,omitzero" doc:"From 1 to 60; 5 by default"`
}

func defaultAlertSettings() AlertSettings {
	return AlertSettings{QuotaThresholds: []int64{80, 100}, RefusalPercent: 50, RefusalMinutes: 5}
}

// asChange returns the change that gives the settings which are not at their defaults.
func (s *AlertSettings) asChange() AlertSettingsChange {
	defaults := defaultAlertSettings()
	return AlertSettingsChange{
		QuotaThresholds: presentIf(!slices.Equal(s.QuotaThresholds, defaults.QuotaThresholds), s.QuotaThresholds),
		RefusalPercent:  presentIf(s.RefusalPercent != defaults.RefusalPercent, new(s.RefusalPercent)),
		RefusalMinutes:  presentIf(s.RefusalMinutes != defaults.RefusalMinutes, new(s.RefusalMinutes)),
	}
}

func (s *AlertSettings) apply(change AlertSettingsChange) error {
	defaults := defaultAlertSettings()
	change.QuotaThresholds.applyTo(&s.QuotaThresholds)
	if s.QuotaThresholds == nil {
		s.QuotaThresholds = defaults.QuotaThresholds
	}
	s.QuotaThresholds = slices.Clone(s.QuotaThresholds)
	slices.Sort(s.QuotaThresholds)
	s.QuotaThresholds = slices.Compact(s.QuotaThresholds)
	applyOr(change.RefusalPercent, &s.RefusalPercent, defaults.RefusalPercent)
	applyOr(change.RefusalMinutes, &s.RefusalMinutes, defaults.RefusalMinutes)

	var problems Problems
	if slices.ContainsFunc(s.QuotaThresholds, func(percent int64) bool { return percent < 1 || percent > 100 }) {
		problems.Add("quota_thresholds", errThresholds)
	}
	if len(s.QuotaThresholds) > maxThresholds {
		problems.Add("quota_thresholds", fmt.Errorf("must number at most %d", maxThresholds))
	}
	if s.RefusalPercent < 0 || s.RefusalPercent > 100 {
		problems.Add("refusal_percent", errors.New("must be from 1 to 100, or 0 for no such events"))
	}
	if s.RefusalMinutes < 1 || s.RefusalMinutes > maxRefusalMinutes {
		problems.Add("refusal_minutes", fmt.Errorf("must be from 1 to %d", maxRefusalMinutes))
	}
	return problems.Err()
}

func applyOr(change Optional[*int64], field *int64, byDefault int64) {
	switch {
	case change.Value != nil:
		*field = *change.Value
	case change.Present:
		*field = byDefault
	}
}

// ParseThresholds reads percentages as people list them: "80, 100" or "80%; 100%".
func ParseThresholds(text string) ([]int64, error) {
	thresholds := []int64{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;/%", r) }) {
		percent, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, errThresholds
		}
		thresholds = append(thresholds, percent)
	}
	return thresholds, nil
}
