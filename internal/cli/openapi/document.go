package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

const (
	// maxVisits bounds the work that aliases and references can multiply.
	maxVisits = 10_000_000
	// mergeVisits is what one merge counts as, since it copies and indexes the entries.
	mergeVisits = 50
	// maxRefDepth ends a cycle of references.
	maxRefDepth = 16
)

// document looks up fields in a YAML tree, through merge keys and references.
type document struct {
	*yamltree.Document
	visits int
}

type entry struct {
	key, value yamltree.Node
}

// err returns the error after which all mappings and lists appear empty.
func (d *document) err() error {
	if d.visits > maxVisits {
		return errors.New("the file repeats too much through its aliases and references")
	}
	return d.Err()
}

// visit counts a node, and reports whether reading may continue.
func (d *document) visit() bool {
	d.visits++
	return d.visits <= maxVisits
}

// items returns a list's items. Any other value is treated as a list of one item, and null as none.
func (d *document) items(node yamltree.Node) (items []yamltree.Node) {
	if node.Kind == yamltree.Null {
		return nil
	}
	if node.Kind != yamltree.List {
		return []yamltree.Node{node}
	}
	for item := range d.Items(node) {
		if !d.visit() {
			return nil
		}
		items = append(items, item)
	}
	return items
}

// entries returns a mapping's own entries, and then those that it merges in through "<<". Any other
// value has none.
func (d *document) entries(mapping yamltree.Node) []entry {
	if mapping.Kind != yamltree.Mapping {
		return nil
	}
	var own, merged []entry
	for key, value := range d.Entries(mapping) {
		if !d.visit() {
			return nil
		}
		if key.Kind != yamltree.MergeKey {
			own = append(own, entry{key, value})
			continue
		}
		for _, source := range d.items(value) {
			d.visits += mergeVisits
			merged = append(merged, d.entries(source)...)
		}
	}
	return d.withDefaults(own, merged)
}

// withDefaults appends the defaults whose keys are not among the entries yet.
func (d *document) withDefaults(entries, defaults []entry) []entry {
	if len(defaults) == 0 {
		return entries
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(entries, defaults), func(e entry) bool {
		isRepeated := seen[e.key.Value]
		seen[e.key.Value] = true
		return !d.visit() || isRepeated
	})
}

// field returns the value of a mapping's field, or null.
func (d *document) field(mapping yamltree.Node, name string) yamltree.Node {
	return valueOf(d.entries(mapping), name)
}

func valueOf(entries []entry, name string) yamltree.Node {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == name }); i >= 0 {
		return entries[i].value
	}
	return yamltree.Node{}
}

// pathItemFields returns the fields of a path item, with those of the items that it refers to.
func (d *document) pathItemFields(item yamltree.Node) (fields []entry, err error) {
	for range maxRefDepth {
		if item.Kind != yamltree.Mapping && item.Kind != yamltree.Null {
			return nil, errors.New(`must have operations as its fields, such as "get"`)
		}
		own := d.entries(item)
		fields = d.withDefaults(fields, own)
		ref := valueOf(own, "$ref").Value
		if ref == "" {
			return fields, nil
		}
		item, err = d.resolve(ref)
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its $ref leads in a circle")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns the value that a reference such as "#/paths/~1users" points to.
func (d *document) resolve(ref string) (yamltree.Node, error) {
	pointer, isLocal := strings.CutPrefix(ref, "#/")
	if !isLocal {
		return yamltree.Node{}, externalRefError(ref)
	}
	decoded, _ := url.PathUnescape(pointer) // An invalid escape is taken literally.
	node := d.Root
	for name := range strings.SplitSeq(cmp.Or(decoded, pointer), "/") {
		node = d.field(node, pointerEscapes.Replace(name))
		if node.Kind == yamltree.Null {
			return node, fmt.Errorf("its $ref %.100q points to nothing", ref)
		}
	}
	return node, nil
}

func externalRefError(ref string) error {
	return fmt.Errorf("its $ref %.100q is not followed; bundle the document into one file first", ref)
}
