package accesslog

import (
	"errors"
	"fmt"
	"strings"
)

// format reads entries that each stand on one line.
type format interface {
	// parse returns errOtherFormat unless one of its entries starts the text. It
	// must not accept a collector's prefix as the start of an entry.
	parse(text string) (fields, error)
}

var (
	errOtherFormat = errors.New("is in no known format")
	errNoNames     = errors.New("is in a format without field names; the --*-field flags are for JSON, W3C and CSV")
)

// positional is what formats share whose fields are known by their position.
type positional struct {
	subject subjectField
	// hasNames says that the options name fields, which such a format cannot honour.
	hasNames bool
}

// entry starts the fields of an entry, with the client as its subject.
func (p *positional) entry(time, address, request string) (fields, error) {
	switch {
	case p.hasNames:
		return fields{}, errNoNames
	case !strings.Contains(request, " "), strings.HasPrefix(request, "- "):
		return fields{}, fmt.Errorf("%.60q is not an HTTP request", request)
	}
	return fields{time: time, address: address, target: request, subject: address, subjectField: p.subject}, nil
}

func (p *positional) noSuchField(available string) error {
	return fmt.Errorf("this format has no field %q, only %s", p.subject.name, available)
}
