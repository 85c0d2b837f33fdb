package accesslog

import (
	"cmp"
	"errors"
	"net/textproto"
	"strings"

	"github.com/tidwall/gjson"
)

var errTruncatedJSON = errors.New("is truncated JSON; each line must hold one complete object")

// jsonFormat reads one JSON object per line. Caddy and Traefik write long entries, so each has a fast
// parser that reads only the fields that are needed.
type jsonFormat struct {
	subject    subjectField
	names      FieldNames
	labelPaths map[string]string
	// subjectPaths are where Caddy or Traefik may log the subject. If empty, the address is used.
	subjectPaths []string
	// likely is the fast parser to try first. It is swapped with other when it finds no request.
	likely, other func(line string) fields
	object        objectReader
}

func newJSONFormat(options Options) *jsonFormat {
	format := &jsonFormat{
		subject: subjectFieldNamed(options.Subject), names: options.Fields, labelPaths: options.LabelFields,
		likely: parseCaddyEntry, other: parseTraefikEntry, object: objectReader{options: options},
	}
	name := options.Subject
	switch format.subject.role {
	case roleAddress:
	case roleUser:
		format.subjectPaths = []string{"user_id", "ClientUsername", name}
	default:
		header := gjson.Escape(textproto.CanonicalMIMEHeaderKey(strings.ReplaceAll(name, "_", "-")))
		format.subjectPaths = []string{"request.headers." + header, "request_" + header, name}
	}
	return format
}

func (j *jsonFormat) parse(text string) (fields, error) {
	if text[0] != '{' {
		return fields{}, errOtherFormat
	}
	if rest := strings.TrimLeft(text[1:], " "); rest != "" && rest[0] != '"' {
		return fields{}, errOtherFormat // the brace belongs to a prefix
	}
	if !strings.HasSuffix(text, "}") {
		return fields{}, errTruncatedJSON
	}
	found := j.likely(text)
	if found.target == "" {
		j.likely, j.other = j.other, j.likely
		found = j.likely(text)
	}
	if found.method == "" || found.target == "" || (found.time == "" && j.names.Time == "") {
		return j.object.read(text)
	}
	if j.names != (FieldNames{}) {
		j.readNamedFields(text, &found)
	}
	for label, path := range j.labelPaths {
		found.setLabel(label, textOf(gjson.Get(text, path)))
	}
	found.subject, found.subjectField = found.address, j.subject
	for _, path := range j.subjectPaths {
		found.subject = textOf(gjson.Get(text, path))
		if found.subject != "" {
			break
		}
	}
	return found, nil
}

// readNamedFields replaces Caddy's or Traefik's own fields with those that the options name.
func (j *jsonFormat) readNamedFields(text string, found *fields) {
	replace := func(field *string, path string) {
		if path != "" {
			*field = textOf(gjson.Get(text, path))
		}
	}
	replace(&found.time, j.names.Time)
	replace(&found.address, j.names.Address)
	replace(&found.method, j.names.Method)
	replace(&found.target, j.names.Route)
	replace(&found.cost, j.names.Cost)
}

// parseTraefikEntry searches for each name as plain text, which is much faster than parsing the numbers
// between them. That is safe because Traefik nests nothing and escapes quotes in strings.
func parseTraefikEntry(line string) (found fields) {
	firstValue := func(names ...string) string {
		for _, name := range names {
			if _, rest, has := strings.Cut(line, name); has {
				return gjson.Parse(rest).Str
			}
		}
		return ""
	}
	found.target = firstValue(`"RequestPath":`)
	if found.target != "" {
		found.method = firstValue(`"RequestMethod":`)
		found.address = firstValue(`"ClientHost":`, `"ClientAddr":`)
		found.time = firstValue(`"StartLocal":`, `"StartUTC":`, `"time":`)
	}
	return found
}

// parseCaddyEntry makes one pass over the line, and stops once it has the time and the request.
func parseCaddyEntry(line string) (found fields) {
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "logger": // the error log repeats the request of an access log entry
			return strings.HasPrefix(value.Str, "http.log.access")
		case "request":
			readCaddyRequest(value, &found)
		case "ts":
			found.time = cmp.Or(value.Str, value.Raw)
		case "time":
			found.time = cmp.Or(found.time, value.Str)
		}
		return found.time == "" || found.target == ""
	})
	return found
}

func readCaddyRequest(request gjson.Result, found *fields) {
	request.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "client_ip": // added in Caddy 2.7; the real client behind trusted proxies
			found.address = value.Str
		case "remote_ip", "remote_addr":
			found.address = cmp.Or(found.address, value.Str)
		case "method":
			found.method = value.Str
		case "uri":
			found.target = value.Str
		}
		return found.target == "" || found.method == "" || found.address == ""
	})
}
