package wire

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// The names of an answer's headers, in net/http's canonical form.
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
	HeaderExternalID = "X-Quotaline-External-Id"
	HeaderStatus     = "X-Quotaline-Status"
	HeaderReason     = "X-Quotaline-Reason"
)

// HeaderWriter receives each header of an answer once. The value is valid only during the call.
type HeaderWriter interface {
	PutHeader(name string, value []byte)
}

// HeaderMap is a [HeaderWriter] for net/http.
type HeaderMap http.Header

// PutHeader implements [HeaderWriter].
func (m HeaderMap) PutHeader(name string, value []byte) {
	m[name] = []string{string(value)}
}

// WriteLimitHeaders writes only the rate limit headers and Retry-After.
func (a *Answer) WriteLimitHeaders(w HeaderWriter) {
	f := newFormatter(w)
	defer f.release()
	a.putLimitHeaders(f)
}

// WriteHeaders writes every header of a response whose body is the answer.
func (a *Answer) WriteHeaders(w HeaderWriter) {
	f := newFormatter(w)
	defer f.release()
	a.putLimitHeaders(f)
	f.putText("Cache-Control", "no-store")
	if a.Problem == nil {
		f.putText("Content-Type", "application/json")
		// These are sent even when empty, so that a gateway overwrites values forged by the client.
		f.putText(HeaderAccount, a.Account)
		f.putText(HeaderPlan, a.Plan)
		f.putText(HeaderKey, a.Key)
		f.put(HeaderExternalID, appendEscaped(f.scratch, a.ExternalID))
		return
	}
	f.putText("Content-Type", "application/problem+json")
	f.putText(HeaderReason, string(a.Reason))
	if a.Reason.Status() == http.StatusUnauthorized { // not a.Status, which is overridden for nginx
		f.putText("Www-Authenticate", "Bearer")
	}
}

func (a *Answer) putLimitHeaders(f *formatter) {
	if a.RetryAfter > 0 {
		f.putNumber(HeaderRetryAfter, ceilSeconds(a.RetryAfter))
	}
	if a.Binding == nil {
		return
	}
	f.putNumber(HeaderLimit, a.Limit)
	f.putNumber(HeaderRemaining, a.Remaining)
	f.putNumber(HeaderUsed, a.used)
	f.putNumber(HeaderReset, ceilSeconds(a.At.UnixMilli()+a.ResetAfter))
	f.putText(HeaderResource, a.Rule)
	// These are sent even when empty, because a gateway that copies one header expects them all.
	f.put(HeaderRateLimit, a.appendRateLimit(f.scratch))
	f.put(HeaderPolicy, a.appendPolicies(f.scratch))
}

// formatter writes header values without allocating.
type formatter struct {
	w       HeaderWriter
	scratch []byte // always empty; its capacity is reused for each value
}

var formatters = sync.Pool{New: func() any { return new(formatter) }}

func newFormatter(w HeaderWriter) *formatter {
	f := formatters.Get().(*formatter)
	f.w = w
	return f
}

func (f *formatter) release() {
	f.w = nil
	formatters.Put(f)
}

func (f *formatter) put(name string, value []byte) {
	f.w.PutHeader(name, value)
	f.scratch = value[:0]
}

func (f *formatter) putText(name, value string) {
	f.put(name, append(f.scratch, value...))
}

func (f *formatter) putNumber(name string, value int64) {
	f.put(name, strconv.AppendInt(f.scratch, value, 10))
}

// appendEscaped percent-encodes "%" and what a header cannot hold unchanged, so that ids which differ stay
// different. Unlike the escaping of package url, it leaves an id such as "auth0|5f7c" as it is.
func appendEscaped(b []byte, text string) []byte {
	for i := range len(text) {
		if char := text[i]; char <= ' ' || char > '~' || char == '%' {
			b = fmt.Appendf(b, "%%%02X", char)
		} else {
			b = append(b, char)
		}
	}
	return b
}

func ceilSeconds(milliseconds int64) int64 {
	const second = int64(time.Second / time.Millisecond)
	return (milliseconds + second - 1) / second
}
