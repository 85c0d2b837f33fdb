package accesslog

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// unwrapDocker returns the line inside a record of Docker's json-file driver, or else line itself.
func unwrapDocker(line string) string {
	if !strings.HasPrefix(line, `{"log":"`) || !gjson.Get(line, "stream").Exists() {
		return line
	}
	return strings.TrimRight(gjson.Get(line, "log").Str, "\r\n")
}

var repeatedMessage = regexp.MustCompile(`^([^"]*: +)message repeated ([1-9]\d{0,5}) times: \[ ?(.*)\]$`)

// unwrapRepeated expands rsyslog's "message repeated N times", since a burst from one client produces
// identical lines. It returns the original line and the number of times that it occurred.
func unwrapRepeated(line string) (_ string, repeats int) {
	if !strings.HasSuffix(line, "]") {
		return line, 1
	}
	parts := repeatedMessage.FindStringSubmatch(line)
	if parts == nil {
		return line, 1
	}
	repeats, _ = strconv.Atoi(parts[2])
	return parts[1] + parts[3], repeats
}
