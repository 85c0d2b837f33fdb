package accesslog

import (
	"cmp"
	"errors"
	"net/textproto"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	errCutJSON   = errors.New("is JSON that has been cut short")
	errOtherJSON = errors.New("is JSON, but not an access log entry of Caddy or Traefik")
)

// jsonFormat reads the access logs of Caddy and Traefik.
type jsonFormat struct {
	subjectField string
	// subjectPaths are where the subject may be. With none, it is the address.
	subjectPaths []string
	// likely is the reader that was tried last.
	likely, other func(line string) fields
}

func jsonFormatFor(subject string) jsonFormat {
	format := jsonFormat{subjectField: subject, likely: caddyRequestIn, other: traefikRequestIn}
	switch roleOf(subject) {
	case roleAddress:
	case roleUser:
		format.subjectPaths = []string{"user_id", "ClientUsername", subject}
	default:
		header := gjson.Escape(textproto.CanonicalMIMEHeaderKey(strings.ReplaceAll(subject, "_", "-")))
		format.subjectPaths = []string{"request.headers." + header, "request_" + header, subject}
	}
	return format
}

func (j *jsonFormat) parse(line string) (fields, error) {
	if !strings.HasSuffix(line, "}") {
		return fields{}, errCutJSON
	}
	found := j.likely(line)
	if found.target == "" {
		j.likely, j.other = j.other, j.likely
		found = j.likely(line)
	}
	if found.method == "" || found.target == "" {
		return found, errOtherJSON
	}
	if found.subjectField = j.subjectField; j.subjectPaths == nil {
		found.subject = found.address
	}
	for _, path := range j.subjectPaths {
		value := gjson.Get(line, path)
		if value.IsArray() { // Caddy lists a header's values
			value = value.Get("0")
		}
		if found.subject = value.String(); found.subject != "" {
			break
		}
	}
	return found, nil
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
