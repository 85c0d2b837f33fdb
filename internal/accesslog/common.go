package accesslog

import (
	"errors"
	"fmt"
	"strings"
)

var errNotCommon = errors.New("is not in common or combined log format")

// commonFormat reads what nginx and Apache write by default:
//
//	[vhost] address identity user [time] "request" status bytes ["referer" "agent" ["forwarded for"]]
type commonFormat struct {
	subjectField string
	subject      role
}

func commonFormatFor(subject string) commonFormat {
	return commonFormat{subjectField: subject, subject: roleOf(subject)}
}

func (c commonFormat) parse(line string) (fields, error) {
	head, rest, _ := strings.Cut(line, `] "`)
	bracket := strings.LastIndex(head, " [")
	request, rest, closed := cutAtQuote(rest)
	if bracket < 0 || !closed {
		return fields{}, errNotCommon
	}
	found := fields{time: head[bracket+2:], subjectField: c.subjectField}
	address, names, _ := strings.Cut(head[:bracket], " ")
	identity, user, _ := strings.Cut(names, " ")
	if identity != "-" && addressIn(identity).IsValid() { // after a virtual host
		address = identity
		_, user, _ = strings.Cut(user, " ")
	}
	// Both servers write a byte that is not printable as \xHH.
	found.address, found.target = address, strings.ReplaceAll(request, `\x`, "%")
	if !strings.Contains(request, " ") {
		return found, fmt.Errorf("%.60q is not an HTTP request", request)
	}

	switch c.subject {
	case roleAddress:
		found.subject = address
	case roleUser:
		found.subject = strings.Trim(user, `"`)
	case roleReferer:
		found.subject = quoted(rest, 0)
	case roleAgent:
		found.subject = quoted(rest, 1)
	case roleForwardedFor:
		found.subject = quoted(rest, 2)
	default:
		return found, fmt.Errorf("this format has no field %q, only address, user, referer, user_agent and x_forwarded_for", c.subjectField)
	}
	return found, nil
}

// cutAtQuote cuts at the first quote that no backslash escapes.
func cutAtQuote(text string) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i], text[i+1:], true
		}
	}
	return "", "", false
}

// quoted returns one of the quoted values in a text, or "".
func quoted(text string, index int) (value string) {
	for range index + 1 {
		_, text, _ = strings.Cut(text, `"`)
		value, text, _ = cutAtQuote(text)
	}
	return value
}
