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
	if a.RetryAfter > 0 {
		a.putNumber(w, HeaderRetryAfter, ceilSeconds(a.RetryAfter))
	}
	if a.Binding == nil {
		return
	}
	a.putNumber(w, HeaderLimit, a.Limit)
	a.putNumber(w, HeaderRemaining, a.Remaining)
	a.putNumber(w, HeaderUsed, a.used)
	a.putNumber(w, HeaderReset, ceilSeconds(a.At.UnixMilli()+a.ResetAfter))
	a.putText(w, HeaderResource, a.Rule)
	// Sent even when empty, since a gateway that copies one header expects them all.
	a.put(w, HeaderRateLimit, a.appendRateLimit(a.scratch))
	a.put(w, HeaderPolicy, a.appendPolicies(a.scratch))
}

// WriteHeaders writes every header of a response whose body is the answer.
func (a *Answer) WriteHeaders(w HeaderWriter) {
	a.WriteLimitHeaders(w)
	a.putText(w, "Cache-Control", "no-store")
	if a.Problem == nil {
		a.putText(w, "Content-Type", "application/json")
		// Sent even when empty, so that a gateway overwrites a client's forgery.
		a.putText(w, HeaderAccount, a.Account)
		a.putText(w, HeaderPlan, a.Plan)
		a.putText(w, HeaderKey, a.Key)
		return
	}
	a.putText(w, "Content-Type", "application/problem+json")
	a.putText(w, HeaderReason, string(a.Reason))
	if a.Reason.Status() == http.StatusUnauthorized { // also in a denial for nginx
		a.putText(w, "Www-Authenticate", "Bearer")
	}
}

func (a *Answer) put(w HeaderWriter, name string, value []byte) {
	w.PutHeader(name, value)
	a.scratch = value[:0]
}

func (a *Answer) putText(w HeaderWriter, name, value string) {
	a.put(w, name, append(a.scratch, value...))
}

func (a *Answer) putNumber(w HeaderWriter, name string, value int64) {
	a.put(w, name, strconv.AppendInt(a.scratch, value, 10))
}

func ceilSeconds(milliseconds int64) int64 {
	const second = int64(time.Second / time.Millisecond)
	return (milliseconds + second - 1) / second
}
