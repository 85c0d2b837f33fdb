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

// fields are the texts that any format finds in a line.
type fields struct {
	time, address  string
	subject        string
	subjectField   subjectField
	method, target string
	cost           string
}

// into checks the fields. The entry shares no memory with their line, which is
// often ten times its size.
func (f *fields) into(entry *Entry, times *timeParser) error {
	*entry = Entry{}
	var timeErr, routeErr, costErr error
	entry.Time, timeErr = times.parse(f.time)
	entry.Route, routeErr = routeOf(f.method, f.target)
	entry.Cost, costErr = costOf(f.cost)
	return cmp.Or(timeErr, f.identify(entry), routeErr, costErr)
}

func (f *fields) identify(entry *Entry) error {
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
	case field.isClient && !hostName.MatchString(f.subject):
		return fmt.Errorf("the client %.60q is not an IP address or a full host name; to count it anyway, use --subject %q", f.subject, field.name)
	default:
		entry.Subject, entry.Address = strings.Clone(f.subject), clientIn(f.address)
		entry.HasAddress = entry.Address.IsValid()
	}
	return nil
}

func (f *fields) subjectAddress() netip.Addr {
	if f.subjectField.role == roleAddress {
		return clientIn(f.subject)
	}
	return addressIn(lastHop(f.subject))
}

// routeOf takes a target that may be a whole request line.
func routeOf(method, target string) (string, error) {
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

func costOf(text string) (*int64, error) {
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
