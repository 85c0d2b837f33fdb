package wire

import (
	"net/http"
	"strconv"
	"sync"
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

// HeaderWriter takes an answer's headers, each once. A value is good only during the call.
type HeaderWriter interface {
	PutHeader(name string, value []byte)
}

// HeaderMap is a [HeaderWriter] for net/http.
type HeaderMap http.Header

// PutHeader implements [HeaderWriter].
func (m HeaderMap) PutHeader(name string, value []byte) {
	m[name] = []string{string(value)}
}

// WriteLimitHeaders writes the headers that tell a client where it stands.
func (a *Answer) WriteLimitHeaders(w HeaderWriter) {
	f := newFormatter(w)
	defer f.release()
	a.putLimits(f)
}

// WriteHeaders writes every header of a response whose body is the answer.
func (a *Answer) WriteHeaders(w HeaderWriter) {
	f := newFormatter(w)
	defer f.release()
	a.putLimits(f)
	f.putText("Cache-Control", "no-store")
	if a.Problem == nil {
		f.putText("Content-Type", "application/json")
		// Sent even when empty, so that a gateway overwrites a client's forgery.
		f.putText(HeaderAccount, a.Account)
		f.putText(HeaderPlan, a.Plan)
		f.putText(HeaderKey, a.Key)
		return
	}
	f.putText("Content-Type", "application/problem+json")
	f.putText(HeaderReason, string(a.Reason))
	if a.Reason.Status() == http.StatusUnauthorized { // also in a denial for nginx
		f.putText("Www-Authenticate", "Bearer")
	}
}

func (a *Answer) putLimits(f *formatter) {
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
	// Sent even when empty, since a gateway that copies one header expects them all.
	f.put(HeaderRateLimit, a.appendRateLimit(f.scratch))
	f.put(HeaderPolicy, a.appendPolicies(f.scratch))
}

// formatter writes header values without allocating.
type formatter struct {
	w       HeaderWriter
	scratch []byte // empty, with room for a value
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

func ceilSeconds(milliseconds int64) int64 {
	const second = int64(time.Second / time.Millisecond)
	return (milliseconds + second - 1) / second
}
