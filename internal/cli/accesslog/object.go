package accesslog

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxPathBytes bounds how deep an object is read.
const maxPathBytes = 200

var errNotRequest = errors.New("is JSON, but not an access log entry; if it is one, name its path with --route-field")

// caddyLoggers mention requests that are not the site's, or that its access log has too.
var caddyLoggers = []string{"admin.api", "http.log.", "http.handlers."}

// objectReader reads any JSON object as a row whose header is its keys. A nested
// value is named by its path, such as "client.ip".
type objectReader struct {
	options       Options
	names, values []string
	columns       *columns // of the last line, which most lines share
}

func (o *objectReader) read(text string) (fields, error) {
	o.names, o.values = o.names[:0], o.values[:0]
	o.flatten("", gjson.Parse(text))
	if o.columns == nil || !slices.Equal(o.names, o.columns.header) {
		o.columns = columnsOf(slices.Clone(o.names), o.options, roleAddress, roleForwardedFor, roleSubject)
	}
	found := o.columns.read(o.values)
	if !o.isRequest(found.target) {
		return found, errNotRequest
	}
	return found, o.columns.missing("field")
}

func (o *objectReader) flatten(parent string, object gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		name := parent + key.Str
		switch {
		case !value.IsObject():
			o.names, o.values = append(o.names, name), append(o.values, textOf(value))
		case len(name) < maxPathBytes:
			o.flatten(name+".", value)
		}
		return true
	})
}

// isRequest tells requests from the other records that share a log with them:
// a program's messages, and Envoy's TCP connections, whose path is null or "-".
func (o *objectReader) isRequest(target string) bool {
	logger := cell(o.values, slices.Index(o.names, "logger"))
	if slices.ContainsFunc(caddyLoggers, func(name string) bool { return strings.HasPrefix(logger, name) }) {
		return false
	}
	if o.columns.route < 0 {
		return firstOf(o.names, "msg", "message") < 0
	}
	return target != "" && target != "-"
}

// textOf returns a value as it is written. Of a list, such as the values of a
// header, it returns the first.
func textOf(value gjson.Result) string {
	if value.IsArray() {
		value = value.Get("0")
	}
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}
