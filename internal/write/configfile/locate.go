package configfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// Source is the text that a value was decoded from.
type Source struct {
	document *yamltree.Document
	// Warnings are about how the text was written.
	Warnings []model.InputWarning
}

// Locate adds to [model.Problems] the lines of their fields. Other errors pass.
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

// lineOf returns the line of a field below a node or, if it was left out, of what holds it.
func (s Source) lineOf(node yamltree.Node, path string) int {
	r := reader{document: s.document}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		index, err := strconv.Atoi(step)
		if err == nil && node.Kind == yamltree.List {
			if item, found := s.document.Item(node, index); found {
				node = item
			}
		} else if node.Kind == yamltree.Mapping {
			entries, _ := r.entriesOf(node) // it has been decoded
			if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == step }); i >= 0 {
				node = entries[i].value
			}
		}
	}
	return int(node.Line)
}
