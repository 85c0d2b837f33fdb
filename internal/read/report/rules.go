package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// windowOf returns the longest that a rule's window can be, or 0 for concurrency.
func windowOf(rule *model.Rule) time.Duration {
	window, period, _ := rule.Window.Parse()
	switch period {
	case limiter.Day:
		return day
	case limiter.Month:
		return longestMonth
	default:
		return window
	}
}

// burstOf returns the size of a rule's bucket, given its limit.
func burstOf(rule *model.Rule, limit int64) int64 {
	return *cmp.Or(rule.Burst, &limit)
}

func hasShortWindow(rule *model.Rule) bool {
	return windowOf(rule) <= time.Minute
}

// coversAll reports whether every check of a subject counts towards the same counter of a rule.
func coversAll(rule *model.Rule) bool {
	return len(rule.Routes) == 0 && len(rule.When) == 0 && rule.By == ""
}

func isQuotaPer(rule *model.Rule, per limiter.Per) bool {
	return rule.IsQuota() && rule.Per == per && !rule.InShadow()
}

// listedValues returns, for each label that the rules count by, the sorted values that have a limit of
// their own. It skips the fixed labels, of which a subject's checks can have no other value.
func listedValues(rules []model.Rule, fixed model.Labels) map[string][]string {
	values := map[string][]string{}
	for _, rule := range rules {
		if _, isFixed := fixed[rule.By]; rule.By != "" && !isFixed {
			values[rule.By] = slices.AppendSeq(values[rule.By], maps.Keys(rule.Limits))
		}
	}
	for label, listed := range values {
		slices.Sort(listed)
		values[label] = slices.Compact(listed)
	}
	return values
}
