// Package configfile reads and writes config files, in YAML or JSON. Other long
// input, such as a list of counters, is read by the same rules.
package configfile

import (
	"errors"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// MaxBytes limits the size of a file, measured with its aliases expanded.
const MaxBytes = 64 << 20

// ErrEmpty is what [Decode] returns for text that holds no value.
var ErrEmpty = errors.New("the text is empty")

var errTooLarge = model.Invalid("", "the file is larger than 64 MiB, counting each alias at its expanded size")

// File is a validated config, with the source positions of its fields.
type File struct {
	model.Config
	Source
}

// Parse reads and validates a file. The error is [model.Problems], with lines.
func Parse(text []byte) (*File, error) {
	config, source, err := Decode[model.Config](text)
	if errors.Is(err, ErrEmpty) {
		return nil, model.Invalid("", `the file is empty; it needs "plans", "accounts", "networks" or "settings"`)
	}
	if err != nil {
		return nil, err
	}
	return &File{Config: config, Source: source}, nil
}

// Decode reads text into a struct by its json tags, and stops at the first few
// problems. The error is [ErrEmpty], or [model.Problems] with lines.
func Decode[T any](text []byte) (value T, _ Source, _ error) {
	if len(text) > MaxBytes {
		return value, Source{}, errTooLarge
	}
	document, err := yamltree.Parse(text, MaxBytes)
	if err != nil {
		return value, Source{}, err
	}
	if document.Root.Kind == yamltree.Null {
		return value, Source{}, ErrEmpty
	}
	d := decoder{reader: reader{document: document}, fields: map[reflect.Type][]field{}}
	d.decode(document.Root, reflect.ValueOf(&value).Elem())
	if err := d.err(); err != nil { // This error may have caused the problems, so it wins.
		return value, Source{}, err
	}
	return value, Source{document: document, Warnings: d.warnings}, d.problems.Err()
}

// Read returns the content of a file, or of standard input for "-". It fails beyond [MaxBytes].
func Read(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(text) > MaxBytes {
		return nil, errTooLarge
	}
	return text, err
}

// Source is the text that a value was decoded from.
type Source struct {
	document *yamltree.Document
	// Warnings point out valid text that may not mean what its author intended.
	Warnings []model.InputWarning
}

// Locate adds line numbers to [model.Problems]. It returns any other error unchanged.
func (s Source) Locate(err error) error {
	problems, ok := errors.AsType[model.Problems](err)
	if !ok {
		return err
	}
	for i := range problems {
		problems[i].Line = s.lineOf(s.document.Root, problems[i].Field)
	}
	return problems
}

// lineOf returns the line of the field at a path under node or, if the field is absent, of its parent.
func (s Source) lineOf(node yamltree.Node, path string) int {
	for path != "" {
		child, rest, found := s.childAt(node, path)
		if !found {
			break
		}
		node, path = child, strings.TrimPrefix(rest, ".")
	}
	return int(node.Line)
}

// childAt returns the child of node that a path starts with, and the rest of the path.
func (s Source) childAt(node yamltree.Node, path string) (child yamltree.Node, rest string, found bool) {
	if node.Kind == yamltree.List {
		digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if index, err := strconv.Atoi(digits); err == nil {
			child, found = s.document.Item(node, index)
		}
		return child, rest, found
	}
	r := reader{document: s.document}
	entries, _ := r.mappingEntries(node) // Decoding has already reported any error.
	for _, e := range entries {
		// The longest match wins, because a map's key may itself hold a dot.
		for _, name := range [...]string{e.key.Value, e.name} {
			after, matches := strings.CutPrefix(path, name)
			endsStep := after == "" || after[0] == '.' || after[0] == '['
			isBetter := !found || len(after) < len(rest) || (len(after) == len(rest) && name == e.key.Value && !e.merged)
			if name != "" && matches && endsStep && isBetter {
				child, rest, found = e.value, after, true
			}
		}
	}
	return child, rest, found
}
