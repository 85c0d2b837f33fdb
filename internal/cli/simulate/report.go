package simulate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// Report is what a plan would have done to the requests of some logs.
type Report struct {
	Plan     string `json:"plan"`
	Requests int64  `json:"requests"`
	Allowed  int64  `json:"allowed"`
	Refused  int64  `json:"refused"`
	// Delayed counts the allowed requests that a leaky bucket held back.
	Delayed         int64            `json:"delayed"`
	Skipped         int64            `json:"skipped"`
	FirstSkipped    []accesslog.Skip `json:"first_skipped"`
	From            time.Time        `json:"from"`
	To              time.Time        `json:"to"`
	SubjectCount    int64            `json:"subject_count"`
	SubjectsRefused int64            `json:"subjects_refused"`
	// Notes say what the figures leave out.
	Notes []string `json:"notes"`
	Rules []Rule   `json:"rules"`
	// Subjects has the most refused first, and then the busiest.
	Subjects []*Subject `json:"-"`
}

// Rule is what one rule did. A refusal is counted for its binding rule only. A rule with limits by label
// has one entry for the values without a limit of their own, followed by one for each value that has one.
type Rule struct {
	Name        string `json:"name"`
	Label       string `json:"label,omitempty"`
	Description string `json:"description"`
	// Currency is set if the limits and peaks are money, in millionths of it.
	Currency        model.Currency `json:"currency,omitempty"`
	Limit           int64          `json:"limit"`
	Refused         int64          `json:"refused"`
	SubjectsRefused int64          `json:"subjects_refused"`
	// SubjectsCovered counts the subjects that the rule matched. The percentiles below are over them.
	SubjectsCovered int64 `json:"subjects_covered"`
	Peak            int64 `json:"peak"`
	LimitFor99      Limit `json:"limit_for_99"`
	LimitFor999     Limit `json:"limit_for_99_9"`
	LimitForAll     Limit `json:"limit_for_all"`
}

// Subject holds one subject's results, which are kept after its gauges are dropped.
type Subject struct {
	Name              string
	Requests, Refused int64
	Rules             []RuleStats // in the order of [Report.Rules]
}

// RuleStats holds one subject's results under one rule.
type RuleStats struct {
	Refused int64
	// Peak is the subject's highest demand in one fixed window or calendar period.
	Peak int64
	// MinLimit is the smallest limit that would refuse nothing, or 0 if the rule never matched.
	MinLimit int64
}

// Unattainable means that no limit is high enough, for example because the burst is too small.
const Unattainable = math.MaxInt64

// Limit is an amount or [Unattainable], which is null in JSON.
type Limit int64

// MarshalJSON implements [json.Marshaler].
func (l Limit) MarshalJSON() ([]byte, error) {
	if l == Unattainable {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(l), 10), nil
}

func (r *Report) addNote(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// rowIndexes locates a rule's entries in [Report.Rules], by label value. The key "" stands for all values
// without a limit of their own.
type rowIndexes map[string]int

func (rows rowIndexes) of(label string) int {
	if index, listed := rows[label]; listed {
		return index
	}
	return rows[""]
}

func (r *Report) addRows(plan *model.Plan, rule *model.Rule) rowIndexes {
	rows := rowIndexes{}
	for _, label := range append([]string{""}, slices.Sorted(maps.Keys(rule.Limits))...) {
		row := Rule{Name: rule.Name, Label: label, Description: describe.Rule(plan, rule), Limit: rule.LimitFor(label)}
		if label != "" {
			row.Description = describe.Amount(plan, rule, row.Limit) + " for this " + describe.Unit(rule.By)
		}
		if plan.IsMoney(rule.Counts) {
			row.Currency = plan.Currency
		}
		rows[label] = len(r.Rules)
		r.Rules = append(r.Rules, row)
	}
	return rows
}
