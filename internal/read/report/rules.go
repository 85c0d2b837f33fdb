package report

import (
	"cmp"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// windowOf returns the longest that a rule's window can be, or 0 for concurrency.
func windowOf(rule *model.Rule) time.Duration {
	window, period, _ := rule.Window.Parse()
	return cmp.Or(window, map[limiter.Period]time.Duration{limiter.Day: day, limiter.Month: longestMonth}[period])
}

// burstOf returns the size of a rule's bucket, given its limit.
func burstOf(rule *model.Rule, limit int64) int64 {
	return *cmp.Or(rule.Burst, &limit)
}

func isBrief(rule *model.Rule) bool {
	return windowOf(rule) <= time.Minute
}

// coversAll reports whether every check of a subject counts towards the same counter of a rule.
func coversAll(rule *model.Rule) bool {
	return len(rule.Routes) == 0 && len(rule.When) == 0 && rule.By == ""
}

func isQuotaPer(rule *model.Rule, per limiter.Per) bool {
	return rule.IsQuota() && rule.Per == per && !rule.InShadow()
}
