package configfile

import (
	"errors"
	"iter"
	"strings"
	"unicode"

	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// maxMerged limits the mappings and fields that one mapping merges through "<<". Nested merges
// multiply, so a few hundred bytes can expand to millions of fields.
const maxMerged = 10_000

var errTooManyMerges = errors.New(`merges more than 10,000 fields through "<<"; merge each anchor only once`)

// reader walks a document and resolves its merge keys. It stops once the expanded document exceeds
// [MaxBytes] or the free memory.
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

// count adds a node to the size, and reports whether reading may continue.
func (r *reader) count(node yamltree.Node) bool {
	r.size += len(node.Value) + 1
	return r.size <= MaxBytes && r.memory.err == nil
}

// listItems returns a list's non-null items. Any other value is treated as a list of one item.
func (r *reader) listItems(node yamltree.Node) iter.Seq[yamltree.Node] {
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
	merged     bool // An entry merged through "<<" has lower precedence.
}

// mappingEntries returns a mapping's own entries, then those that it merges in.
func (r *reader) mappingEntries(mapping yamltree.Node) ([]entry, error) {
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
			return nil // reader.err reports the error.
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
	for source := range m.listItems(value) {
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
