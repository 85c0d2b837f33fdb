package accesslog

import (
	"cmp"
	"errors"
	"net/textproto"
	"strings"

	"github.com/tidwall/gjson"
)

var errCutJSON = errors.New("is JSON that has been cut short, or that is not one object on each line")

// jsonFormat reads one JSON object from each line. The entries of Caddy and
// Traefik are long, so they have readers that look only at what is needed.
type jsonFormat struct {
	subject subjectField
	names   FieldNames
	// subjectPaths are where Caddy and Traefik may have the subject. With none, it is the address.
	subjectPaths []string
	// likely is the reader that was tried last.
	likely, other func(line string) fields
	object        objectReader
}

func newJSONFormat(options Options) *jsonFormat {
	format := &jsonFormat{
		subject: subjectFieldNamed(options.Subject), names: options.Fields,
		likely: caddyRequestIn, other: traefikRequestIn, object: objectReader{options: options},
	}
	switch name := options.Subject; format.subject.role {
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
		return fields{}, errOtherFormat // braces in a prefix
	}
	if !strings.HasSuffix(text, "}") {
		return fields{}, errCutJSON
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

// traefikRequestIn looks each name up as text, which is far quicker than walking
// past the numbers between them. That is safe, since Traefik nests nothing and a
// quote inside a string is escaped.
func traefikRequestIn(line string) (found fields) {
	first := func(names ...string) string {
		for _, name := range names {
			if _, rest, has := strings.Cut(line, name); has {
				return gjson.Parse(rest).Str
			}
		}
		return ""
	}
	if found.target = first(`"RequestPath":`); found.target != "" {
		found.method, found.address = first(`"RequestMethod":`), first(`"ClientHost":`, `"ClientAddr":`)
		found.time = first(`"StartLocal":`, `"StartUTC":`, `"time":`)
	}
	return found
}

// caddyRequestIn walks a line once, and only as far as it must.
func caddyRequestIn(line string) (found fields) {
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
		case "client_ip": // since 2.7, and behind trusted proxies the true one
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
