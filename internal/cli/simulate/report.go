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

// Rule is what one rule did. A refusal counts for the rule that binds.
type Rule struct {
	Name            string `json:"name"`
	Description     string `json:"description"`
	Limit           int64  `json:"limit"`
	Refused         int64  `json:"refused"`
	SubjectsRefused int64  `json:"subjects_refused"`
	// SubjectsCovered made a request that the rule matches. The shares below are of them.
	SubjectsCovered int64 `json:"subjects_covered"`
	Peak            int64 `json:"peak"`
	LimitFor99      Limit `json:"limit_for_99"`
	LimitFor999     Limit `json:"limit_for_99_9"`
	LimitForAll     Limit `json:"limit_for_all"`
}

// Subject is all that is kept of a subject once it is idle.
type Subject struct {
	Name              string
	Requests, Refused int64
	// Rules is in the order of [Report.Rules].
	Rules []Figures
}

// Figures is how one subject fared with one rule.
type Figures struct {
	Refused int64
	// Peak is the most that it asked for in one window of the clock or calendar.
	Peak int64
	// Needs is the smallest limit at which the rule refuses it nothing, or 0 if
	// the rule never covered it.
	Needs int64
}

// NoLimit stands where no limit would do, as when a burst is too small.
const NoLimit = math.MaxInt64

// Limit is an amount or [NoLimit], which is null in JSON.
type Limit int64

// MarshalJSON implements [json.Marshaler].
func (l Limit) MarshalJSON() ([]byte, error) {
	if l == NoLimit {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(l), 10), nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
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
	report.Allowed, report.SubjectCount = report.Requests-report.Refused, int64(len(report.Subjects))
	for i, rule := range r.rules {
		report.sumRule(i)
		switch {
		case report.Rules[i].SubjectsCovered == 0:
			report.note("The rule %q matched the route of no request.", rule.Name)
		case rule.Per == limiter.PerUser:
			report.note("The rule %q counts each user, and here takes each subject for one.", rule.Name)
		case rule.Per == limiter.PerIP && r.lacksAddresses:
			report.note("The rule %q counts each address, and takes the subject for one where the log has none.", rule.Name)
		case r.tick > time.Millisecond && timingOf(&rule) < r.tick:
			report.note("The rule %q may refuse less in truth: the log's times are whole %s, which bunches its requests.", rule.Name, tickNames[r.tick])
		}
	}
	return &report
}

var tickNames = map[time.Duration]string{time.Second: "seconds", time.Minute: "minutes"}

// timingOf returns the shortest stretch of time that a rule can tell apart.
func timingOf(rule *limiter.Rule) time.Duration {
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

func (r *Report) sumRule(index int) {
	rule := &r.Rules[index]
	var needs []int64
	for _, subject := range r.Subjects {
		if figures := subject.Rules[index]; figures.Needs > 0 {
			rule.Refused += figures.Refused
			rule.SubjectsRefused += min(figures.Refused, 1)
			rule.Peak = max(rule.Peak, figures.Peak)
			needs = append(needs, figures.Needs)
		}
	}
	if rule.SubjectsCovered = int64(len(needs)); len(needs) > 0 {
		slices.Sort(needs)
		last := len(needs) - 1
		rule.LimitFor99, rule.LimitFor999, rule.LimitForAll = Limit(needs[last-len(needs)/100]), Limit(needs[last-len(needs)/1000]), Limit(needs[last])
	}
}
