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
	subjectField   string // its name, for messages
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
	switch {
	case f.subject == "" || f.subject == "-":
		return fmt.Errorf("has no value for %q", cmp.Or(f.subjectField, "the client address"))
	case f.subject == "REDACTED":
		return fmt.Errorf("the server has redacted %q", f.subjectField)
	case len(f.subject) > maxSubjectBytes:
		return errors.New("the subject is longer than 4,096 bytes")
	}
	address := addressIn(f.subject)
	switch {
	case address.Is4():
		entry.Subject = address.String()
	case address.Is6():
		entry.Subject = netip.PrefixFrom(address, 64).Masked().String()
	default:
		entry.Subject, entry.Address = strings.Clone(f.subject), addressIn(f.address)
	}
	entry.HasAddress = address.IsValid() || entry.Address.IsValid()
	return nil
}

// addressIn returns an address, if the text is one. Of a list of hops it takes
// the last, since a client can invent the others.
func addressIn(text string) netip.Addr {
	if !strings.ContainsAny(text, ".:") {
		return netip.Addr{}
	}
	address, _ := model.ParseAddress(text[strings.LastIndexByte(text, ',')+1:])
	return address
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
