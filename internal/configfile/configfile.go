// Package configfile reads and writes config files, in YAML or JSON.
package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotaline/quotaline/internal/model"
)

// MaxBytes bounds a file, with its aliases expanded.
const MaxBytes = 64 << 20

// File is a checked config that remembers where its fields stood.
type File struct {
	model.Config
	root *yaml.Node
}

// Parse reads and normalizes a file. The error is [model.Problems], with lines.
func Parse(text []byte) (*File, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge
	}
	root, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	if _, err := expandedSize(root, map[*yaml.Node]int{}); err != nil {
		return nil, err
	}
	file := &File{root: root}
	var d decoder
	if d.decode(root, reflect.ValueOf(&file.Config).Elem()); len(d.problems) > 0 {
		return nil, d.problems
	}
	if err := file.Normalize(); err != nil {
		return nil, file.Locate(err)
	}
	return file, nil
}

var (
	errTooLarge = model.Invalid("", "the file is larger than 64 MiB, counting each alias as what it stands for")
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	jsonString  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func parseDocument(text []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, model.Invalid("", "the file must be saved as UTF-8")
	}
	if json.Valid(text) && bytes.IndexByte(text, '\\') >= 0 {
		text = jsonString.ReplaceAllFunc(text, requote)
	}

	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, model.Invalid("", `the file is empty; it needs "plans", "accounts" or both`)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(err, text)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, model.Problems{{Line: document.Line, Message: `a second document starts here; remove the "---" and join the two`}}
		default:
			root = document.Content[0]
		}
	}
}

// requote respells a JSON string for YAML, which lacks \/ and surrogate pairs.
func requote(quoted []byte) []byte {
	var text string
	_ = json.Unmarshal(quoted, &text) // the whole file is valid JSON
	return strconv.AppendQuoteToASCII(nil, text)
}

func explainSyntax(err error, text []byte) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return model.Invalid("", err.Error())
	}
	line, _ := strconv.Atoi(parts[1]) // 0 when it names none
	message := "not valid YAML or JSON: " + parts[2]
	switch {
	case strings.Contains(message, "UTF-8"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		line = max(line, 1) // the library leaves out the first
		message += "; indent with spaces, not tabs, quote values that start with a symbol, and remove any ``` fence"
	case bytes.Contains(text, []byte(":\u00a0")):
		message += "; a no-break space follows a colon, as in text copied from a web page, so type a plain one"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "mapping values"):
		message += `; check the indentation and brackets from here on, and quote values that hold ":", "{" or ","`
	}
	return model.Problems{{Line: line, Message: message}}
}

// expandedSize measures a node with its aliases written out, without writing
// them out. A size of -1 marks a node that is being measured.
func expandedSize(node *yaml.Node, sizes map[*yaml.Node]int) (int, error) {
	if node.Alias != nil {
		if sizes[node.Alias] < 0 {
			return 0, model.Problems{{Line: node.Line, Message: "an alias cannot stand inside its own anchor"}}
		}
		return sizes[node.Alias], nil
	}
	if node.Anchor != "" {
		sizes[node] = -1
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		childSize, err := expandedSize(child, sizes)
		if err != nil {
			return 0, err
		}
		if size += childSize; size > MaxBytes {
			return 0, errTooLarge
		}
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size, nil
}

// Locate adds to [model.Problems] the lines of their fields. Other errors pass.
func (f *File) Locate(err error) error {
	problems, ok := errors.AsType[model.Problems](err)
	if !ok {
		return err
	}
	for i := range problems {
		problems[i].Line = lineOf(f.root, problems[i].Field)
	}
	return problems
}

// lineOf returns the line of a field or, if it was left out, of what holds it.
func lineOf(node *yaml.Node, path string) int {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		node = resolve(node)
		if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode {
			if items := itemsOf(node); index < len(items) {
				node = items[index]
			}
			continue
		}
		for _, entry := range entriesOf(node) {
			if entry.name == step {
				node = entry.value
				break
			}
		}
	}
	return node.Line
}
