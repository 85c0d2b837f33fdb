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
}

func jsonFormatFor(subject string) jsonFormat {
	format := jsonFormat{subjectField: subject}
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

func (j jsonFormat) parse(line string) (fields, error) {
	if !strings.HasSuffix(line, "}") {
		return fields{}, errCutJSON
	}
	found := requestIn(line)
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

// requestIn walks a line once, and only as far as it must.
func requestIn(line string) (found fields) {
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "logger": // Caddy's error log repeats the request of an access log entry
			return strings.HasPrefix(value.Str, "http.log.access")
		case "request":
			readCaddyRequest(value, &found)
		case "ts", "StartLocal", "StartUTC":
			found.time = cmp.Or(value.Str, value.Raw)
		case "time":
			found.time = cmp.Or(found.time, value.Str)
		case "ClientHost":
			found.address = value.Str
		case "ClientAddr":
			found.address = cmp.Or(found.address, value.Str)
		case "RequestMethod":
			found.method = value.Str
		case "RequestPath":
			found.target = value.Str
		}
		return found.time == "" || found.target == "" || found.method == "" || found.address == ""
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
