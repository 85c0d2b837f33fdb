package yamltree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	notValid       = "not valid YAML or JSON: "
	checkStructure = `; quote values that hold ":", "{" or ",", and check the indentation, commas and brackets`
	// maxSearchedBytes bounds the text that is parsed again and again to find an error's line.
	maxSearchedBytes = 1 << 20
)

var libraryError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func unexpectedText(line int) error {
	return problem(line, notValid+"found unexpected text"+checkStructure)
}

// diagnose has the library explain the syntax error that the first pass has met on
// a line. The chunk ends a little after that.
func (d *Document) diagnose(c *chunk, line int) error {
	source := d.sourceOf(c)
	err := firstError(source.text)
	if err == nil || strings.Contains(err.Error(), "unknown anchor") {
		return unexpectedText(line)
	}
	return source.explain(err)
}

func firstError(text []byte) error {
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		if err := documents.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// linesToCause returns how many of the first lines it takes to cause an error. The
// library names only where the enclosing list or mapping starts.
func (s source) linesToCause(err error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(s.text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		partial := firstError(s.text[:ends[i]])
		return partial != nil && partial.Error() == err.Error()
	})
}

// explain adds the likely fix to an error of the library.
func (s source) explain(err error) error {
	parts := libraryError.FindStringSubmatch(err.Error())
	if parts == nil {
		return problem(0, err.Error())
	}
	line, _ := strconv.Atoi(parts[1]) // 0 when it names none
	if strings.Contains(parts[2], "did not find expected") && len(s.text) <= maxSearchedBytes {
		line = max(line, s.linesToCause(err))
	}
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
