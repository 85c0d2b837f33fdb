package accesslog

import (
	"errors"
	"fmt"
	"strings"
)

// format parses a log format that has one entry per line.
type format interface {
	// parse returns errOtherFormat unless the text starts with an entry in this format. It must not
	// accept a collector's prefix as the start of an entry.
	parse(text string) (fields, error)
}

var (
	errOtherFormat  = errors.New("is not in a known format")
	errNoFieldNames = errors.New("is in a format without field names; the --*-field flags are for JSON, W3C and CSV")
)

// positional is embedded in the formats that identify their fields by position.
type positional struct {
	subject subjectField
	// hasFieldNames is true if the options name fields, which a positional format cannot support.
	hasFieldNames bool
}

// baseFields returns the fields that every such format has, with the client as the subject.
func (p *positional) baseFields(time, address, request string) (fields, error) {
	switch {
	case p.hasFieldNames:
		return fields{}, errNoFieldNames
	case !strings.Contains(request, " "), strings.HasPrefix(request, "- "):
		return fields{}, fmt.Errorf("%.60q is not an HTTP request", request)
	}
	return fields{time: time, address: address, target: request, subject: address, subjectField: p.subject}, nil
}

func (p *positional) noSuchField(available string) error {
	return fmt.Errorf("this format has no field %q, only %s", p.subject.name, available)
}
