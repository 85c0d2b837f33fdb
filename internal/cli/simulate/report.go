package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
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

// Rule is what one rule did. A refusal is counted for its binding rule only. Each value that the rule's
// limits list has an entry of its own, after the one for all other values.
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

// rowIndexes locates a rule's entries in [Report.Rules], by the value that has a limit of its own, or "".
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

func (r *replay) finish(skips accesslog.Skips) *Report {
	report := r.report
	report.Skipped, report.FirstSkipped = skips.Count, append([]accesslog.Skip{}, skips.First...)
	report.Subjects = slices.SortedFunc(maps.Values(r.subjects), func(a, b *Subject) int {
		return cmp.Or(cmp.Compare(b.Refused, a.Refused), cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Name, b.Name))
	})
	for _, subject := range report.Subjects {
		report.Requests += subject.Requests
		report.Refused += subject.Refused
		report.SubjectsRefused += min(subject.Refused, 1)
	}
	report.Allowed = report.Requests - report.Refused
	report.SubjectCount = int64(len(report.Subjects))
	for i, rule := range r.rules {
		matched := false
		for _, row := range r.rows[i] {
			report.summarizeRule(row)
			matched = matched || report.Rules[row].SubjectsCovered > 0
		}
		switch {
		case !matched && len(rule.When) > 0:
			report.addNote("The rule %q matched the labels and route of no request.", rule.Name)
		case !matched:
			report.addNote("The rule %q matched the route of no request.", rule.Name)
		case rule.Per == limiter.PerUser:
			report.addNote("The rule %q counts each user, and here takes each subject for one.", rule.Name)
		case rule.Per == limiter.PerIP && r.lacksAddresses:
			report.addNote("The rule %q counts each address, and takes the subject for one where the log has none.", rule.Name)
		case r.resolution > time.Millisecond && requiredResolution(&rule) < r.resolution:
			report.addNote("The rule %q may refuse less in truth: the log's times are whole %s, which bunches its requests.", rule.Name, resolutionNames[r.resolution])
		}
	}
	return &report
}

var resolutionNames = map[time.Duration]string{time.Second: "seconds", time.Minute: "minutes"}

// requiredResolution returns how precise a log's times must be to replay a rule accurately.
func requiredResolution(rule *limiter.Rule) time.Duration {
	switch {
	case rule.Period != "":
		return 24 * time.Hour
	case rule.Algorithm == limiter.LeakyBucket:
		return 0
	case rule.Burst > 0 && rule.Burst < rule.Limit:
		return time.Duration(float64(rule.Window) * float64(rule.Burst) / float64(rule.Limit))
	}
	return rule.Window
}

func (r *Report) summarizeRule(index int) {
	rule := &r.Rules[index]
	var limits []int64
	for _, subject := range r.Subjects {
		if stats := subject.Rules[index]; stats.MinLimit > 0 {
			rule.Refused += stats.Refused
			rule.SubjectsRefused += min(stats.Refused, 1)
			rule.Peak = max(rule.Peak, stats.Peak)
			limits = append(limits, stats.MinLimit)
		}
	}
	rule.SubjectsCovered = int64(len(limits))
	if len(limits) > 0 {
		slices.Sort(limits)
		last := len(limits) - 1
		rule.LimitFor99, rule.LimitFor999, rule.LimitForAll = Limit(limits[last-len(limits)/100]), Limit(limits[last-len(limits)/1000]), Limit(limits[last])
	}
}
