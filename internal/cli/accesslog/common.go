package accesslog

import (
	"net/netip"
	"strings"
)

// commonFormat reads what nginx, Apache and Traefik write by default:
//
//	client identity user [time] "request" status bytes ["referer" "agent" ["forwarded for"]]
//
// A virtual host before the client is skipped like any other prefix.
type commonFormat struct{ positional }

func (c *commonFormat) parse(text string) (fields, error) {
	head, rest, _ := strings.Cut(text, `] "`)
	bracket := strings.LastIndexByte(head, '[')
	if bracket < 1 || head[bracket-1] != ' ' {
		return fields{}, errOtherFormat
	}
	client, names := cutClient(head[:bracket-1])
	if !isClientField(client, names) {
		return fields{}, errOtherFormat
	}
	request, rest, closed := cutAtQuote(rest)
	if !closed {
		return fields{}, errOtherFormat
	}
	found, err := c.baseFields(head[bracket+1:], client, request)
	if err != nil {
		return found, err
	}
	// These servers escape an unprintable byte as \xHH.
	found.target = strings.ReplaceAll(request, `\x`, "%")

	switch c.subject.role {
	case roleAddress:
	case roleUser:
		_, user, _ := strings.Cut(names, " ")
		found.subject = strings.Trim(user, `"`)
	case roleReferer:
		found.subject, _ = nthQuoted(rest, 0)
	case roleAgent:
		found.subject, _ = nthQuoted(rest, 1)
	case roleForwardedFor:
		list, logged := forwardedFor(rest)
		if !logged {
			return found, c.noSuchField("address, user, referer and user_agent")
		}
		found.subject = list
	default:
		err = c.noSuchField("address, user, referer, user_agent and x_forwarded_for")
	}
	return found, err
}

// cutClient splits after the first word, or after a list such as "192.0.2.1, 10.0.0.1".
func cutClient(head string) (client, rest string) {
	for i := 1; i < len(head); i++ {
		if head[i] == ' ' && head[i-1] != ',' {
			return head[:i], head[i+1:]
		}
	}
	return head, ""
}

// isClientField reports whether field is the first field of an entry and not a word of a prefix. It
// decides by names, the text between the field and the time. That text is usually "- -", but a user
// name may contain spaces, and servers are often configured to add or drop a field.
func isClientField(field, names string) bool {
	identity, user, _ := strings.Cut(names, " ")
	oneUser := user != "" && !strings.Contains(user, " ")
	switch {
	case identity == "-" && oneUser:
		return true
	case parseClientAddress(field).IsValid():
		return identity == "-" || !continuesPrefix(names)
	case oneUser, identity == "-" && !strings.HasPrefix(user, "-"):
		return !continuesPrefix(names) && hostName.MatchString(field)
	}
	return false
}

// continuesPrefix reports whether the words include an address, a syslog tag or Docker Compose's "|". A
// field that comes before any of these names the server, not the client.
func continuesPrefix(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if strings.HasSuffix(word, ":") || word == "|" || parseClientAddress(word).IsValid() {
			return true
		}
	}
	return false
}

// nthQuoted returns the quoted value at index, or "" if there is none, and the text after it.
func nthQuoted(text string, index int) (value, rest string) {
	for range index + 1 {
		_, text, _ = strings.Cut(text, `"`)
		value, text, _ = cutAtQuote(text)
	}
	return value, text
}

// forwardedFor returns the quoted value that follows the user agent. If other fields come between the
// two, the value must be an address, because Traefik logs its router's name there.
func forwardedFor(text string) (value string, logged bool) {
	_, rest := nthQuoted(text, 1)
	value, _ = nthQuoted(rest, 0)
	if strings.HasPrefix(rest, ` "`) {
		return value, true
	}
	_, err := netip.ParseAddr(lastHop(value))
	return value, err == nil
}
