package accesslog

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// unwrapDocker returns the line inside a record of Docker's json-file driver.
// Any other line is returned as it is.
func unwrapDocker(line string) string {
	if !strings.HasPrefix(line, `{"log":"`) || !gjson.Get(line, "stream").Exists() {
		return line
	}
	return strings.TrimRight(gjson.Get(line, "log").Str, "\r\n")
}

var repeatedMessage = regexp.MustCompile(`^([^"]*: +)message repeated ([1-9]\d{0,5}) times: \[ ?(.*)\]$`)

// unwrapRepeated undoes rsyslog's folding of equal lines, which are just what a
// burst from one client looks like. It returns the line and how often it occurred.
func unwrapRepeated(line string) (_ string, copies int) {
	if !strings.HasSuffix(line, "]") {
		return line, 1
	}
	parts := repeatedMessage.FindStringSubmatch(line)
	if parts == nil {
		return line, 1
	}
	copies, _ = strconv.Atoi(parts[2])
	return parts[1] + parts[3], copies
}
