package accesslog

import "strings"

// elbFormat reads the access logs of AWS's Application and Classic Load Balancers:
//
//	time elb client:port target:port seconds seconds seconds status status bytes bytes "request" "agent" ...
//
// An Application Load Balancer writes a type such as "https" first, which is skipped as a prefix.
type elbFormat struct{ positional }

// These are the indexes of the fields.
const (
	elbTime         = 0
	elbClient       = 2
	elbSentBytes    = 10
	elbRequest      = 11
	elbAgent        = 12
	elbCreationTime = 20
)

func (e *elbFormat) parse(text string) (fields, error) {
	if first, _, _ := strings.Cut(text, " "); !strings.HasSuffix(first, "Z") {
		return fields{}, errOtherFormat
	}
	words := appendWords(make([]string, 0, 40), text)
	if len(words) <= elbRequest || !isQuoted(words[elbRequest]) || !isNumber(words[elbSentBytes]) {
		return fields{}, errOtherFormat
	}
	client := withoutPort(words[elbClient])
	if !parseAddress(client).IsValid() {
		return fields{}, errOtherFormat
	}
	// The first time is that of the response, but a limit counts a request when it arrives.
	time := words[elbTime]
	if len(words) > elbCreationTime && strings.HasSuffix(words[elbCreationTime], "Z") {
		time = words[elbCreationTime]
	}
	found, err := e.baseFields(time, client, unquote(words[elbRequest]))
	if err != nil {
		return found, err
	}

	switch e.subject.role {
	case roleAddress:
	case roleAgent:
		found.subject = unquote(cell(words, elbAgent))
	case roleHost:
		_, url, _ := strings.Cut(found.target, "://")
		authority, _, _ := strings.Cut(url, "/")
		found.subject = withoutPort(authority)
	default:
		err = e.noSuchField("address, user_agent and host")
	}
	return found, err
}
