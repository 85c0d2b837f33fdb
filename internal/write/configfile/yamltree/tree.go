// Package yamltree reads a large YAML or JSON document in little memory.
//
// The YAML library has no streaming interface, and its tree takes up to 200 bytes for each byte of
// text. A quick first pass therefore splits long lists into chunks of whole items. The library parses a
// chunk when the caller reaches it, and the result is dropped when the caller moves on.
package yamltree

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotaline/quotaline/internal/model"
)

// maxCachedBytes limits how much text has its nodes cached after an alias caused it to be reparsed.
const maxCachedBytes = 1 << 20

// Kind is what a node holds.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	MergeKey // an unquoted "<<"
	List
	Mapping
)

// Node is a value in a [Document]. An alias has the value of its anchor but its own line number.
type Node struct {
	Kind  Kind
	Line  int32
	Value string

	children []Node
	alias    *anchor // set until the alias is resolved
	chunk    *chunk  // set if the node is a placeholder for a run of list items
}

// Document is a file's only YAML document. Some errors are found only during reading, so the caller
// must check [Document.Err] afterwards. A Document is not safe for concurrent use.
type Document struct {
	// Root is Null if the file is empty.
	Root Node

	text    []byte
	isJSON  bool
	chunks  []*chunk
	anchors []*anchor
	// reparsedBytes counts the text that aliases have caused to be parsed again.
	reparsedBytes, maxReparsedBytes int
	err                             error
}

// Parse opens a document in UTF-8, or in UTF-16 with a byte order mark. Aliases of long lists may
// repeat at most maxRepeatedBytes of the text. The error is a [model.Problems].
func Parse(text []byte, maxRepeatedBytes int) (*Document, error) {
	return parse(text, maxRepeatedBytes, chunkTokens, shortMappings)
}

// ParseLongMappings is like [Parse], for a document whose bulk is in mappings rather than lists. Those
// are parsed whole, which may take a gigabyte, so a server must not call it.
func ParseLongMappings(text []byte, maxRepeatedBytes int) (*Document, error) {
	return parse(text, maxRepeatedBytes, chunkTokens, longMappings)
}

func parse(text []byte, maxRepeatedBytes, chunkTokens int, limit tokenLimit) (*Document, error) {
	if utf8.Valid(text) { // avoid the copy that decoding makes
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
	} else if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	} else {
		return nil, model.Invalid("", "the file must be saved as UTF-8")
	}
	d := &Document{text: text, isJSON: json.Valid(text), maxReparsedBytes: maxRepeatedBytes}
	root, err := d.split(chunkTokens, limit)
	if err != nil {
		return nil, err
	}
	d.Root, err = d.load(root)
	return d, err
}

// Err returns the first error found while reading, as a [model.Problems]. After an error, all lists and
// mappings appear empty.
func (d *Document) Err() error {
	return d.err
}

// Items returns a list's items.
func (d *Document) Items(list Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range list.children {
			for _, item := range d.itemsAt(list, i) {
				item = d.resolve(item)
				if d.err != nil || !yield(item) {
					return
				}
			}
		}
	}
}

// Item returns a list's item by index, counting only the items that are not null.
func (d *Document) Item(list Node, index int) (_ Node, found bool) {
	for i, child := range list.children {
		if c := child.chunk; c != nil && c.counted && c.length <= index {
			index -= c.length
			continue
		}
		length := 0
		for _, item := range d.itemsAt(list, i) {
			item = d.resolve(item)
			if item.Kind == Null {
				continue
			}
			if length == index {
				return item, true
			}
			length++
		}
		index -= length
	}
	return Node{}, false
}

// Entries returns a mapping's keys and values, as they are written.
func (d *Document) Entries(mapping Node) iter.Seq2[Node, Node] {
	return func(yield func(key, value Node) bool) {
		for i := 0; i < len(mapping.children); i += 2 {
			key, value := d.resolve(mapping.children[i]), d.resolve(mapping.children[i+1])
			if d.err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// itemsAt returns the child at an index of the list or, if that child is a chunk, the chunk's items.
func (d *Document) itemsAt(list Node, child int) []Node {
	c := list.children[child].chunk
	if c == nil {
		return list.children[child : child+1]
	}
	items := d.read(c).children
	if !c.counted {
		for _, item := range items {
			if d.resolve(item).Kind != Null {
				c.length++
			}
		}
		c.counted = true
	}
	return items
}

func (d *Document) resolve(node Node) Node {
	if node.alias == nil {
		return node
	}
	if node.alias.node == nil {
		d.read(node.alias.chunk)
	}
	if d.err != nil {
		return Node{Line: node.Line}
	}
	target := *node.alias.node
	target.Line = node.Line
	return target
}

// read loads a chunk, and records any error for [Document.Err].
func (d *Document) read(c *chunk) (list Node) {
	if c.cached != nil {
		return *c.cached
	}
	if d.err != nil {
		return list
	}
	isReload := c.loaded
	list, d.err = d.load(c)
	if isReload && d.reparsedBytes <= maxCachedBytes {
		c.cached = &list
	}
	return list
}

func errorAt(line int, message string) error {
	return model.Problems{{Line: line, Message: message}}
}
