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
	r := reader{document: s.document}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		index, err := strconv.Atoi(step)
		if err == nil && node.Kind == yamltree.List {
			if item, found := s.document.Item(node, index); found {
				node = item
			}
		} else if node.Kind == yamltree.Mapping {
			entries, _ := r.mappingEntries(node) // Decoding has already reported any error.
			if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == step }); i >= 0 {
				node = entries[i].value
			}
		}
	}
	return int(node.Line)
}
