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
	found, err := c.entry(head[bracket+1:], client, request)
	if err != nil {
		return found, err
	}
	// These servers write a byte that is not printable as \xHH.
	found.target = strings.ReplaceAll(request, `\x`, "%")

	switch c.subject.role {
	case roleAddress:
	case roleUser:
		_, user, _ := strings.Cut(names, " ")
		found.subject = strings.Trim(user, `"`)
	case roleReferer:
		found.subject, _ = quoted(rest, 0)
	case roleAgent:
		found.subject, _ = quoted(rest, 1)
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

// cutClient cuts after the first word, or after a list such as "192.0.2.1, 10.0.0.1".
func cutClient(head string) (client, rest string) {
	for i := 1; i < len(head); i++ {
		if head[i] == ' ' && head[i-1] != ',' {
			return head[:i], head[i+1:]
		}
	}
	return head, ""
}

// isClientField tells the first field of an entry from a word of a prefix, by
// the names between it and the time. Those are usually "- -", but a user's name
// may hold spaces, and servers are often set up to add or drop a field.
func isClientField(field, names string) bool {
	identity, user, _ := strings.Cut(names, " ")
	oneUser := user != "" && !strings.Contains(user, " ")
	switch {
	case identity == "-" && oneUser:
		return true
	case clientIn(field).IsValid():
		return identity == "-" || !continuesPrefix(names)
	case oneUser, identity == "-" && !strings.HasPrefix(user, "-"):
		return !continuesPrefix(names) && hostName.MatchString(field)
	}
	return false
}

// continuesPrefix reports whether the words hold an address, a syslog tag or
// Compose's bar. What stands before those names the server, not the client.
func continuesPrefix(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if strings.HasSuffix(word, ":") || word == "|" || clientIn(word).IsValid() {
			return true
		}
	}
	return false
}

// quoted returns one of the quoted values in a text, or "", and what follows it.
func quoted(text string, index int) (value, rest string) {
	for range index + 1 {
		_, text, _ = strings.Cut(text, `"`)
		value, text, _ = cutAtQuote(text)
	}
	return value, text
}

// forwardedFor returns the quoted value that follows the user agent. If other
// fields come between, it must be an address: Traefik has its router's name there.
func forwardedFor(text string) (value string, logged bool) {
	_, rest := quoted(text, 1)
	value, _ = quoted(rest, 0)
	if strings.HasPrefix(rest, ` "`) {
		return value, true
	}
	_, err := netip.ParseAddr(lastHop(value))
	return value, err == nil
}
