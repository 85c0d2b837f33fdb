package wire

import (
	"net/http"
	"strconv"
	"time"
)

// The headers of an answer, spelled as net/http keeps them.
const (
	HeaderLimit      = "X-Ratelimit-Limit"
	HeaderRemaining  = "X-Ratelimit-Remaining"
	HeaderUsed       = "X-Ratelimit-Used"
	HeaderReset      = "X-Ratelimit-Reset"
	HeaderResource   = "X-Ratelimit-Resource"
	HeaderRateLimit  = "Ratelimit"
	HeaderPolicy     = "Ratelimit-Policy"
	HeaderRetryAfter = "Retry-After"
	HeaderAccount    = "X-Quotaline-Account"
	HeaderPlan       = "X-Quotaline-Plan"
	HeaderKey        = "X-Quotaline-Key"
	HeaderStatus     = "X-Quotaline-Status"
	HeaderReason     = "X-Quotaline-Reason"
)

const maxHeaders = 12

// headerList gathers values in one buffer, so that all of an answer's headers
// cost two allocations.
type headerList struct {
	names [maxHeaders]string
	ends  [maxHeaders]int
	count int
}

// end closes the value that text has gained since the last one.
func (l *headerList) end(name string, text []byte) []byte {
	l.names[l.count], l.ends[l.count] = name, len(text)
	l.count++
	return text
}

func (l *headerList) set(header http.Header, text []byte) {
	all, values, start := string(text), make([]string, l.count), 0
	for i := range l.count {
		values[i], start = all[start:l.ends[i]], l.ends[i]
		header[l.names[i]] = values[i : i+1 : i+1]
	}
}

// SetLimitHeaders sets the headers that tell a client where it stands.
func (a *Answer) SetLimitHeaders(header http.Header) {
	var list headerList
	list.set(header, a.appendLimitHeaders(&list, make([]byte, 0, 512)))
}

func (a *Answer) appendLimitHeaders(list *headerList, text []byte) []byte {
	if a.RetryAfter > 0 {
		text = list.end(HeaderRetryAfter, strconv.AppendInt(text, ceilSeconds(a.RetryAfter), 10))
	}
	if a.Binding == nil {
		return text
	}
	text = list.end(HeaderLimit, strconv.AppendInt(text, a.Limit, 10))
	text = list.end(HeaderRemaining, strconv.AppendInt(text, a.Remaining, 10))
	text = list.end(HeaderUsed, strconv.AppendInt(text, a.used, 10))
	text = list.end(HeaderReset, strconv.AppendInt(text, ceilSeconds(a.At.UnixMilli()+a.ResetAfter), 10))
	text = list.end(HeaderResource, append(text, a.Rule...))
	text = list.end(HeaderRateLimit, a.appendRateLimit(text))
	return list.end(HeaderPolicy, a.appendPolicies(text))
}

// appendRateLimit follows draft-ietf-httpapi-ratelimit-headers. Draft 11 calls
// the parameters r and t, draft 12 a and w; each ignores the other's.
func (a *Answer) appendRateLimit(text []byte) []byte {
	window := ceilSeconds(a.ResetAfter)
	if a.RetryAfter > 0 { // Retry-After must not undercut it
		window = ceilSeconds(a.RetryAfter)
	}
	text = appendString(text, a.Rule)
	text = appendNumber(appendNumber(text, ";r=", a.Remaining), ";t=", window)
	return appendNumber(appendNumber(text, ";a=", a.Remaining), ";w=", window)
}

func (a *Answer) appendPolicies(text []byte) []byte {
	for i := range a.Rules {
		if i > 0 {
			text = append(text, ", "...)
		}
		rule := &a.Rules[i]
		text = appendNumber(appendString(text, rule.Name), ";q=", rule.Rate)
		if rule.Window == 0 {
			text = append(text, `;qu="concurrent-requests"`...)
		} else {
			text = appendNumber(text, ";w=", ceilSeconds(rule.Window.Milliseconds()))
		}
	}
	return text
}

var (
	noStore     = []string{"no-store"}
	contentJSON = []string{"application/json"}
	problemJSON = []string{"application/problem+json"}
	bearer      = []string{"Bearer"}
)

// SetHeaders sets every header of a response whose body is the answer.
func (a *Answer) SetHeaders(header http.Header) {
	var list headerList
	text := a.appendLimitHeaders(&list, make([]byte, 0, 512))
	header["Cache-Control"] = noStore
	if a.Problem == nil {
		header["Content-Type"] = contentJSON
		// Sent even when empty, so that a gateway overwrites a client's forgery.
		text = list.end(HeaderAccount, append(text, a.Account...))
		text = list.end(HeaderPlan, append(text, a.Plan...))
		text = list.end(HeaderKey, append(text, a.Key...))
	} else {
		header["Content-Type"] = problemJSON
		text = list.end(HeaderReason, append(text, a.Reason...))
	}
	if a.Problem != nil && a.Reason.Status() == http.StatusUnauthorized { // also in a denial for nginx
		header["Www-Authenticate"] = bearer
	}
	list.set(header, text)
}

func ceilSeconds(milliseconds int64) int64 {
	const second = int64(time.Second / time.Millisecond)
	return (milliseconds + second - 1) / second
}
