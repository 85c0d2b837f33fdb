package wire

import "time"

// This file implements draft-ietf-httpapi-ratelimit-headers. The draft counts requests, which may be
// weighted by a cost. It has no custom units, so rules that count one are normally left out.

// maxInteger is the largest integer that an HTTP structured field can hold.
const maxInteger = 999_999_999_999_999

// appendRateLimit writes the parameters of both draft 11 (r and t) and draft 12 (a and w). A client of
// either draft ignores the other pair.
func (a *Answer) appendRateLimit(text []byte) []byte {
	name, remaining, resetAfter := a.Rule, a.Remaining, a.ResetAfter
	// A rule with a custom unit shows how many requests remain only when it is exhausted.
	if a.countsUnit && remaining > 0 {
		other := a.tightestRequestRule()
		if other == nil {
			return text
		}
		name, remaining, resetAfter = other.Name, other.Remaining, other.ResetAfter
	}
	window := ceilSeconds(resetAfter)
	if a.RetryAfter > 0 { // the reported reset must not be later than Retry-After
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
		text = appendString(append(text, separator...), rule.Name)
		separator = ", "
		if rule.Window == 0 {
			text = append(appendNumber(text, ";q=", rule.Rate), `;qu="concurrent-requests"`...)
		} else {
			quota, seconds := scaleToSeconds(rule.Rate, rule.Window)
			text = appendNumber(appendNumber(text, ";q=", quota), ";w=", seconds)
		}
	}
	return text
}

// scaleToSeconds rounds a window up to whole seconds, and scales the quota to keep the same rate.
func scaleToSeconds(quota int64, window time.Duration) (scaled, seconds int64) {
	windowMillis := window.Milliseconds()
	seconds = ceilSeconds(windowMillis)
	addedMillis := seconds*time.Second.Milliseconds() - windowMillis
	if addedMillis == 0 {
		return quota, seconds
	}
	return min(quota+quota*addedMillis/windowMillis, maxInteger), seconds
}
