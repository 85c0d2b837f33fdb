package accesslog

import (
	"cmp"
	"slices"
	"strings"
)

// envoyFormat reads Envoy's default text format:
//
//	[time] "request" status flags bytes bytes ms ms "forwarded for" "agent" "request id" "authority" "upstream"
//
// Istio adds fields after the flags, and these at the end:
//
//	cluster upstream-local downstream-local downstream-remote server-name route
type envoyFormat struct{ positional }

// These are the indexes of the fields, counted from X-Forwarded-For.
const (
	envoyForwardedFor = iota
	envoyAgent
	_
	envoyAuthority
	envoyUpstream
)

func (e *envoyFormat) parse(text string) (fields, error) {
	rest, bracketed := strings.CutPrefix(text, "[")
	if !bracketed {
		return fields{}, errOtherFormat
	}
	time, rest, _ := strings.Cut(rest, "] ")
	if !strings.HasPrefix(rest, `"`) {
		return fields{}, errOtherFormat
	}
	words := appendWords(make([]string, 0, 32), rest)
	headers := wordsFromForwardedFor(words)
	if len(headers) <= envoyUpstream {
		return fields{}, errOtherFormat
	}
	client := cmp.Or(istioRemoteAddress(rest), unquote(headers[envoyForwardedFor]))
	found, err := e.baseFields(time, client, unquote(words[0]))
	if err != nil {
		return found, err
	}

	switch e.subject.role {
	case roleAddress:
	case roleForwardedFor:
		found.subject = unquote(headers[envoyForwardedFor])
	case roleAgent:
		found.subject = unquote(headers[envoyAgent])
	case roleHost:
		found.subject = unquote(headers[envoyAuthority])
	default:
		err = e.noSuchField("address, x_forwarded_for, user_agent and host")
	}
	return found, err
}

// istioRemoteAddress returns the client's address if the entry ends with Istio's fields. It counts
// fields from the last quote, because Envoy does not escape quotes in header values.
func istioRemoteAddress(entry string) string {
	const local, remote = 2, 3
	tail := strings.Fields(entry[strings.LastIndexByte(entry, '"')+1:])
	if parseAddress(cell(tail, local)).IsValid() && parseAddress(cell(tail, remote)).IsValid() {
		return tail[remote]
	}
	return ""
}

// wordsFromForwardedFor returns the words from X-Forwarded-For on. That field is the first quoted word
// after the two byte counts, the duration and the upstream's time.
func wordsFromForwardedFor(words []string) []string {
	for i := 4; i < len(words); i++ {
		if isQuoted(words[i]) && !slices.ContainsFunc(words[i-4:i-1], func(word string) bool { return !isNumber(word) }) {
			return words[i:]
		}
	}
	return nil
}
