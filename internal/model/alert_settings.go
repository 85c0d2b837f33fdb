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

var errInvalidThresholds = errors.New("must be whole percentages from 1 to 100, such as 80, 100")

// AlertSettings are the thresholds at which events are raised.
type AlertSettings struct {
	QuotaThresholds []int64 `json:"quota_thresholds" doc:"The percentages of a quota at which an event is raised"`
	RefusalPercent  int64   `json:"refusal_percent" doc:"The percentage of a key's checks refused (429) at which an event is raised; 0 disables these events"`
	RefusalMinutes  int64   `json:"refusal_minutes" doc:"How many consecutive minutes the refusal rate must stay at refusal_percent or above"`
}

// AlertSettingsChange updates the alert settings that are present.
type AlertSettingsChange struct {
	QuotaThresholds Optional[[]int64] `json:"quota_thresholds,omitzero" doc:"Up to 10 percentages of a quota that raise an event; 80 and 100 by default, and [] for none"`
	RefusalPercent  Optional[*int64]  `json:"refusal_percent,omitzero" doc:"The percentage of refused checks that raises an event, from 1 to 100; 50 by default, and 0 disables"`
	RefusalMinutes  Optional[*int64]  `json:"refusal_minutes,omitzero" doc:"How many consecutive minutes the refusal rate must stay high, from 1 to 60; 5 by default"`
}

func defaultAlertSettings() AlertSettings {
	return AlertSettings{QuotaThresholds: []int64{80, 100}, RefusalPercent: 50, RefusalMinutes: 5}
}

// alertsAsChange returns a change that contains only the settings that differ from their defaults.
func (s *AlertSettings) alertsAsChange() AlertSettingsChange {
	defaults := defaultAlertSettings()
	return AlertSettingsChange{
		QuotaThresholds: presentIf(!slices.Equal(s.QuotaThresholds, defaults.QuotaThresholds), s.QuotaThresholds),
		RefusalPercent:  presentIf(s.RefusalPercent != defaults.RefusalPercent, new(s.RefusalPercent)),
		RefusalMinutes:  presentIf(s.RefusalMinutes != defaults.RefusalMinutes, new(s.RefusalMinutes)),
	}
}

func (s *AlertSettings) applyAlerts(change AlertSettingsChange) error {
	defaults := defaultAlertSettings()
	change.QuotaThresholds.applyTo(&s.QuotaThresholds)
	if s.QuotaThresholds == nil {
		s.QuotaThresholds = defaults.QuotaThresholds
	}
	s.QuotaThresholds = slices.Clone(s.QuotaThresholds)
	slices.Sort(s.QuotaThresholds)
	s.QuotaThresholds = slices.Compact(s.QuotaThresholds)
	applyOrDefault(change.RefusalPercent, &s.RefusalPercent, defaults.RefusalPercent)
	applyOrDefault(change.RefusalMinutes, &s.RefusalMinutes, defaults.RefusalMinutes)

	var problems Problems
	if slices.ContainsFunc(s.QuotaThresholds, func(percent int64) bool { return percent < 1 || percent > 100 }) {
		problems.Add("quota_thresholds", errInvalidThresholds)
	}
	if len(s.QuotaThresholds) > maxThresholds {
		problems.Add("quota_thresholds", fmt.Errorf("at most %d thresholds are allowed", maxThresholds))
	}
	if s.RefusalPercent < 0 || s.RefusalPercent > 100 {
		problems.Add("refusal_percent", errors.New("must be from 1 to 100, or 0 to disable these events"))
	}
	if s.RefusalMinutes < 1 || s.RefusalMinutes > maxRefusalMinutes {
		problems.Add("refusal_minutes", fmt.Errorf("must be from 1 to %d", maxRefusalMinutes))
	}
	return problems.Err()
}

func applyOrDefault(change Optional[*int64], field *int64, defaultValue int64) {
	switch {
	case change.Value != nil:
		*field = *change.Value
	case change.Present:
		*field = defaultValue
	}
}

// ParseThresholds parses a list of percentages such as "80, 100" or "80%; 100%".
func ParseThresholds(text string) ([]int64, error) {
	thresholds := []int64{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;/%", r) }) {
		percent, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, errInvalidThresholds
		}
		thresholds = append(thresholds, percent)
	}
	return thresholds, nil
}
