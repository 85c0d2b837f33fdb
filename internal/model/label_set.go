package model

import (
	"iter"
	"strings"
)

// Label is one label of a check. Its name is folded.
type Label struct {
	Name, Value string
}

// LabelSet is a check's labels as history stores them: sorted by name, each as a line feed, its name,
// a colon and its value. That is unambiguous, since no label has a line feed and no name has a colon.
type LabelSet string

// AppendTo appends the label to the text of a [LabelSet].
func (l Label) AppendTo(text []byte) []byte {
	text = append(append(text, '\n'), l.Name...)
	return append(append(text, ':'), l.Value...)
}

// All yields the labels in order.
func (s LabelSet) All() iter.Seq[Label] {
	return func(yield func(Label) bool) {
		for line := range strings.SplitSeq(string(s), "\n") {
			if name, value, found := strings.Cut(line, ":"); found && !yield(Label{Name: name, Value: value}) {
				return
			}
		}
	}
}

// Without returns the set without one of its labels.
func (s LabelSet) Without(label Label) LabelSet {
	before, after, _ := strings.Cut(string(s), string(label.AppendTo(nil)))
	return LabelSet(before + after)
}
