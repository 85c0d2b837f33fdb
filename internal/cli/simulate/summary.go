package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/limiter"
)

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
		if note := r.accuracyNote(&rule, matched); note != "" {
			report.addNote("The rule %q %s.", rule.Name, note)
		}
	}
	return &report
}

// accuracyNote says why a rule's figures may mislead, or returns "".
func (r *replay) accuracyNote(rule *limiter.Rule, matched bool) string {
	switch {
	case !matched && len(rule.When) > 0:
		return "matched the labels and route of no request"
	case !matched:
		return "matched the route of no request"
	case rule.Per == limiter.PerUser:
		return "counts per user, so each subject is treated as one user"
	case rule.Per == limiter.PerIP && r.lacksAddresses:
		return "counts per address, so a subject without an address in the log is treated as one address"
	case r.resolution > time.Millisecond && requiredResolution(rule) < r.resolution:
		return "may refuse less in production: the log's times are whole " + resolutionNames[r.resolution] + ", which bunches its requests"
	}
	return ""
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
		rule.LimitFor99 = Limit(limits[last-len(limits)/100])
		rule.LimitFor999 = Limit(limits[last-len(limits)/1000])
		rule.LimitForAll = Limit(limits[last])
	}
}
