package yamltree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	notValid       = "not valid YAML or JSON: "
	checkStructure = `; check the indentation and brackets from here on, and quote values that hold ":", "{" or ","`
)

var libraryError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func unexpectedText(line int) error {
	return problem(line, notValid+"found unexpected text"+checkStructure)
}

// diagnose has the library explain the syntax error that the first pass has met on
// a line. The chunk ends a little after that.
func (d *Document) diagnose(c *chunk, line int) error {
	source := d.sourceOf(c)
	for documents := yaml.NewDecoder(bytes.NewReader(source.text)); ; {
		err := documents.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) || (err != nil && strings.Contains(err.Error(), "unknown anchor")) {
			return unexpectedText(line)
		}
		if err != nil {
			return source.explain(err)
		}
	}
}

// explain adds the likely fix to an error of the library.
func (s source) explain(err error) error {
	parts := libraryError.FindStringSubmatch(err.Error())
	if parts == nil {
		return problem(0, err.Error())
	}
	line, _ := strconv.Atoi(parts[1]) // 0 when it names none
	if line > 0 {
		line = s.lineInFile(line)
	}
	message := notValid + parts[2]
	switch {
	case strings.Contains(message, "UTF-8"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		line = max(line, 1) // the library leaves out the first
		message += "; indent with spaces, not tabs, quote values that start with a symbol, and remove any ``` fence"
	case bytes.Contains(s.text, []byte(":\u00a0")):
		message += "; a no-break space follows a colon, as in text copied from a web page, so type a plain one"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "mapping values"):
		message += checkStructure
	}
	return problem(line, message)
}
