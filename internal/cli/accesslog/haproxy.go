package accesslog

import (
	"strconv"
	"strings"
)

// haproxyFormat reads what HAProxy writes with "option httplog" or "option httpslog":
//
//	client:port [time] frontend backend/server timers status bytes cookie cookie state
//	connections queues [{request headers}] [{response headers}] "request" ...
type haproxyFormat struct {
	positional
	// header is the 1-based position of the captured header that holds the subject, or 0 if none does.
	header int
}

// These are the indexes of the fields.
const (
	haproxyClient = 0
	haproxyTime   = 1
	haproxyTimers = 4
	haproxyCookie = 7
)

// newHAProxyFormat accepts a subject such as "header2" for the second captured header, because the log
// has the headers' values but not their names.
func newHAProxyFormat(shared positional) *haproxyFormat {
	format := &haproxyFormat{positional: shared}
	if position, isHeader := strings.CutPrefix(normalizeName(shared.subject.name), "header"); isHeader {
		format.header, _ = strconv.Atoi(position)
	}
	return format
}

func (h *haproxyFormat) parse(text string) (fields, error) {
	if _, rest, _ := strings.Cut(text, " "); !strings.HasPrefix(rest, "[") {
		return fields{}, errOtherFormat
	}
	// HAProxy escapes all quotes but the request's. It truncates long lines, so the closing quote may
	// be missing.
	head, request, opened := strings.Cut(text, `"`)
	request, _, _ = strings.Cut(request, `"`)
	head, captures, _ := strings.Cut(head, "{")
	words := appendWords(make([]string, 0, 16), head)
	if !opened || strings.Count(cell(words, haproxyTimers), "/") != 4 {
		return fields{}, errOtherFormat
	}
	found, err := h.baseFields(strings.Trim(words[haproxyTime], "[]"), withoutPort(words[haproxyClient]), request)
	if err != nil {
		return found, err
	}
	// HAProxy escapes an unprintable byte as #HH.
	found.target = strings.ReplaceAll(request, "#", "%")

	switch {
	case h.subject.role == roleAddress:
	case h.subject.role == roleCookie:
		found.subject = cell(words, haproxyCookie)
	case h.header > 0:
		captures, _, _ = strings.Cut(captures, "}")
		found.subject = cell(strings.Split(captures, "|"), h.header-1)
	default:
		err = h.noSuchField("address, cookie, and the captured headers as header1, header2 and so on")
	}
	return found, err
}
