package configfile

import (
	"errors"
	"iter"
	"strings"
	"unicode"

	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// maxMerged bounds the mappings and fields that one mapping takes in through "<<".
// Merges of merges multiply, so a few hundred bytes can stand for millions.
const maxMerged = 10_000

var errTooManyMerges = errors.New(`merges more than 10,000 fields through "<<"; merge each anchor only once`)

// reader walks a document as a config file means it, and stops once the document
// with its aliases expanded has passed [MaxBytes] or the memory that is free.
type reader struct {
	document *yamltree.Document
	size     int
	memory   memoryBudget
}

func (r *reader) err() error {
	switch {
	case r.size > MaxBytes:
		return errTooLarge
	case r.memory.err != nil:
		return r.memory.err
	}
	return r.document.Err()
}

// count adds a node to the size, and reports whether reading may go on.
func (r *reader) count(node yamltree.Node) bool {
	r.size += len(node.Value) + 1
	return r.size <= MaxBytes && r.memory.err == nil
}

// itemsOf returns a list's items, without those that are only a dash. Any other
// value reads as a list of one.
func (r *reader) itemsOf(node yamltree.Node) iter.Seq[yamltree.Node] {
	return func(yield func(yamltree.Node) bool) {
		if node.Kind != yamltree.List {
			yield(node)
			return
		}
		for item := range r.document.Items(node) {
			if !r.count(item) || (item.Kind != yamltree.Null && !yield(item)) {
				return
			}
		}
	}
}

type entry struct {
	name       string
	key, value yamltree.Node
	merged     bool // came through "<<", and so gives way
}

// entriesOf returns a mapping's own entries, then those that it merges in.
func (r *reader) entriesOf(mapping yamltree.Node) ([]entry, error) {
	m := merger{reader: r}
	err := m.add(mapping, false)
	return m.entries, err
}

// merger gathers the entries of a mapping in order of precedence.
type merger struct {
	*reader
	entries []entry
	merged  int
}

func (m *merger) add(mapping yamltree.Node, merged bool) error {
	var sources []yamltree.Node
	for key, value := range m.document.Entries(mapping) {
		if !m.count(key) || !m.count(value) {
			return nil // the reader has the error
		}
		if key.Kind == yamltree.MergeKey {
			sources = append(sources, value)
			continue
		}
		m.entries = append(m.entries, entry{name: fieldName(key.Value), key: key, value: value, merged: merged})
		if merged {
			m.merged++
		}
	}
	for _, source := range sources {
		if err := m.merge(source); err != nil {
			return err
		}
	}
	return nil
}

// merge adds the value of a "<<", which is a mapping or a list of them.
func (m *merger) merge(value yamltree.Node) error {
	for source := range m.itemsOf(value) {
		m.merged++
		if m.merged > maxMerged {
			return errTooManyMerges
		}
		if source.Kind != yamltree.Mapping {
			return errors.New(`"<<" must be followed by fields or an alias of fields, as in "<<: *defaults", or by a list of those`)
		}
		if err := m.add(source, true); err != nil {
			return err
		}
	}
	return nil
}

// fieldName makes "Max-Keys" and "maxKeys" read as "max_keys".
func fieldName(key string) string {
	if len(key) > maxValueBytes || !strings.ContainsFunc(key, func(r rune) bool { return r < '_' || r > 'z' }) {
		return key
	}
	var name strings.Builder
	var previous rune
	for _, char := range strings.TrimSpace(key) {
		if unicode.IsUpper(char) && unicode.IsLower(previous) {
			name.WriteByte('_')
		}
		previous = char
		if char == '-' || char == ' ' {
			char = '_'
		}
		name.WriteRune(unicode.ToLower(char))
	}
	return name.String()
}
