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
	invalidSyntaxPrefix = "not valid YAML or JSON: "
	structureHint       = `; quote values that hold ":", "{" or ",", and check the indentation, commas and brackets`
	// maxSearchedBytes limits the size of text that is parsed repeatedly to find an error's line.
	maxSearchedBytes = 1 << 20
)

var libraryErrorPattern = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func unexpectedText(line int) error {
	return errorAt(line, invalidSyntaxPrefix+"found unexpected text"+structureHint)
}

// diagnose asks the library to describe a syntax error that the first pass found on the given line. The
// chunk ends shortly after that line.
func (d *Document) diagnose(c *chunk, line int) error {
	source := d.sourceOf(c)
	err := firstError(source.text)
	if err == nil || strings.Contains(err.Error(), "unknown anchor") {
		return unexpectedText(line)
	}
	return source.addHint(err)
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

// findErrorLine returns the smallest number of leading lines that reproduce err. The library itself
// reports only the line where the enclosing list or mapping starts.
func (s source) findErrorLine(err error) int {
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

// addHint converts an error from the library to a problem with a line number and the likely fix.
func (s source) addHint(err error) error {
	parts := libraryErrorPattern.FindStringSubmatch(err.Error())
	if parts == nil {
		return errorAt(0, err.Error())
	}
	line, _ := strconv.Atoi(parts[1]) // 0 if the error has no line number
	if strings.Contains(parts[2], "did not find expected") && len(s.text) <= maxSearchedBytes {
		line = max(line, s.findErrorLine(err))
	}
	if line > 0 {
		line = s.lineInFile(line)
	}
	message := invalidSyntaxPrefix + parts[2]
	switch {
	case strings.Contains(message, "UTF-8"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		line = max(line, 1) // the library omits the number for line 1
		message += "; indent with spaces, not tabs, quote values that start with a symbol, and remove any ``` fence"
	case bytes.Contains(s.text, []byte(":\u00a0")):
		message += "; a no-break space follows a colon, as in text copied from a web page, so type a plain one"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "mapping values"):
		message += structureHint
	}
	return errorAt(line, message)
}
