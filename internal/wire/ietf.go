package wire

import "time"

// This file follows draft-ietf-httpapi-ratelimit-headers. Its figures are requests,
// which may be weighted by a cost, and it allows no unit of our own.

// maxInteger is the largest number that a structured field holds.
const maxInteger = 999_999_999_999_999

// appendRateLimit serves two drafts: 11 calls the parameters r and t, and 12 a and
// w. Each ignores the other's.
func (a *Answer) appendRateLimit(text []byte) []byte {
	name, remaining, resetAfter := a.Rule, a.Remaining, a.ResetAfter
	if a.countsUnit && remaining > 0 { // tokens that are left say nothing about requests, unless none are
		other := a.tightestRequestRule()
		if other == nil {
			return text
		}
		name, remaining, resetAfter = other.Name, other.Remaining, other.ResetAfter
	}
	window := ceilSeconds(resetAfter)
	if a.RetryAfter > 0 { // Retry-After must not undercut it
		window = ceilSeconds(a.RetryAfter)
	}
	text = appendString(text, name)
	text = appendNumber(appendNumber(text, ";r=", remaining), ";t=", window)
	return appendNumber(appendNumber(text, ";a=", remaining), ";w=", window)
}

func (a *Answer) tightestRequestRule() (tightest *Standing) {
	for i := range a.Rules {
		if rule := &a.Rules[i]; !rule.CountsUnit && (tightest == nil || rule.Remaining < tightest.Remaining) {
			tightest = rule
		}
	}
	return tightest
}

func (a *Answer) appendPolicies(text []byte) []byte {
	separator := ""
	for i := range a.Rules {
		rule := &a.Rules[i]
		if rule.CountsUnit {
			continue
		}
		text, separator = appendString(append(text, separator...), rule.Name), ", "
		if rule.Window == 0 {
			text = append(appendNumber(text, ";q=", rule.Rate), `;qu="concurrent-requests"`...)
		} else {
			quota, seconds := inWholeSeconds(rule.Rate, rule.Window)
			text = appendNumber(appendNumber(text, ";q=", quota), ";w=", seconds)
		}
	}
	return text
}

// inWholeSeconds rounds a window up, and its quota with it, so that the rate stays true.
func inWholeSeconds(quota int64, window time.Duration) (scaled, seconds int64) {
	length := window.Milliseconds()
	seconds = ceilSeconds(length)
	added := seconds*time.Second.Milliseconds() - length
	if added == 0 {
		return quota, seconds
	}
	return min(quota+quota*added/length, maxInteger), seconds
}
