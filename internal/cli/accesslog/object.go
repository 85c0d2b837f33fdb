package accesslog

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxPathBytes limits the length of a nested value's path, and so the depth that is read.
const maxPathBytes = 200

var errNotRequest = errors.New("is JSON, but not an access log entry; if it is one, use --route-field to name the field that holds the path")

// caddyLoggers are the loggers whose requests are not the site's, or are also in its access log.
var caddyLoggers = []string{"admin.api", "http.log.", "http.handlers."}

// objectReader reads any JSON object as a row, with the object's keys as the header. A nested value is
// named by its path, such as "client.ip".
type objectReader struct {
	options       Options
	names, values []string
	columns       *columns // cached from the previous line, which usually has the same keys
}

func (o *objectReader) read(text string) (fields, error) {
	o.names, o.values = o.names[:0], o.values[:0]
	o.flatten("", gjson.Parse(text))
	if o.columns == nil || !slices.Equal(o.names, o.columns.header) {
		o.columns = findColumns(slices.Clone(o.names), o.options, roleAddress, roleForwardedFor, roleSubject)
	}
	found := o.columns.extract(o.values)
	if !o.isRequest(found.target) {
		return found, errNotRequest
	}
	return found, o.columns.checkRequired("field")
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

// isRequest distinguishes requests from other records in the same log: a program's messages, and
// Envoy's TCP connections, whose path is null or "-".
func (o *objectReader) isRequest(target string) bool {
	logger := cell(o.values, slices.Index(o.names, "logger"))
	if slices.ContainsFunc(caddyLoggers, func(name string) bool { return strings.HasPrefix(logger, name) }) {
		return false
	}
	if o.columns.route < 0 {
		return indexOfAny(o.names, "msg", "message") < 0
	}
	return target != "" && target != "-"
}

// textOf returns a value as written. For a list, such as a header's values, it returns the first item.
func textOf(value gjson.Result) string {
	if value.IsArray() {
		value = value.Get("0")
	}
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}
