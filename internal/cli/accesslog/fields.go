package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter"
)

const maxSubjectBytes = 4096

// fields holds the unparsed values that a format extracts from a line.
type fields struct {
	time, address  string
	subject        string
	subjectField   subjectField
	method, target string
	cost           string
	labels         map[string]string // only those that have a value
}

// parseInto validates the fields and stores them in entry. The entry shares no memory with the line,
// which is often ten times as large.
func (f *fields) parseInto(entry *Entry, times *timeParser) error {
	*entry = Entry{}
	var timeErr, routeErr, costErr error
	entry.Time, timeErr = times.parse(f.time)
	entry.Route, routeErr = parseRoute(f.method, f.target)
	entry.Cost, costErr = parseCost(f.cost)
	return cmp.Or(timeErr, f.parseSubject(entry), routeErr, costErr)
}

func (f *fields) parseSubject(entry *Entry) error {
	field := &f.subjectField
	switch {
	case f.subject == "" || f.subject == "-":
		return fmt.Errorf("has no value for %q", field.name)
	case f.subject == "REDACTED":
		return fmt.Errorf("the server has redacted %q", field.name)
	case len(f.subject) > maxSubjectBytes:
		return errors.New("the subject is longer than 4,096 bytes")
	}
	switch address := f.subjectAddress(); {
	case address.Is4():
		entry.Subject, entry.HasAddress = address.String(), true
	case address.Is6():
		entry.Subject, entry.HasAddress = netip.PrefixFrom(address, 64).Masked().String(), true
	case field.role == roleForwardedFor:
		return fmt.Errorf("%q holds %.60q, which does not end in an IP address", field.name, f.subject)
	case field.requiresAddress && !hostName.MatchString(f.subject):
		return fmt.Errorf("the client %.60q is not an IP address or a full host name; to count it anyway, use --subject %q", f.subject, field.name)
	default:
		entry.Subject, entry.Address = strings.Clone(f.subject), parseClientAddress(f.address)
		entry.HasAddress = entry.Address.IsValid()
	}
	return nil
}

func (f *fields) subjectAddress() netip.Addr {
	if f.subjectField.role == roleAddress {
		return parseClientAddress(f.subject)
	}
	return parseAddress(lastHop(f.subject))
}

// parseRoute accepts a target that is either a path or a whole request line.
func parseRoute(method, target string) (string, error) {
	target, _, _ = strings.Cut(target, "?")
	if version := strings.LastIndex(target, " HTTP/"); version >= 0 {
		target = target[:version]
	}
	var text string
	switch {
	case target == "":
		return "", nil
	case method == "" || strings.HasPrefix(target, method+" "):
		text = strings.Clone(target)
	default:
		text = method + " " + target
	}
	if _, err := route.Parse(text); err != nil {
		return "", fmt.Errorf("the route %.60q %w", text, err)
	}
	return text, nil
}

func parseCost(text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	cost, err := strconv.ParseInt(text, 10, 64)
	if err != nil || cost < 0 || cost > limiter.MaxAmount {
		if cost, err = model.ParseAmount(text); err != nil {
			return nil, fmt.Errorf("the cost %.60q %w", text, err)
		}
	}
	return &cost, nil
}
