package yamltree

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// chunk is a stretch of text that the library parses in one call: the whole file,
// or a run of a list's items, less the chunks inside it.
type chunk struct {
	start, end         int // offsets in the text
	startLine, endLine int
	list               collection // that the items belong to; zero for the whole file
	marks              []mark
	kept               *Node // the list, if aliases repeat it
	loaded, counted    bool
	length             int // the items that are not null, once counted
}

// mark is an anchor, an alias or a nested chunk. The library is shown all three as
// anchors, the last two on empty values, since it could not resolve an alias across
// chunks. So its anchored nodes and a chunk's marks correspond one to one.
type mark struct {
	kind   markKind
	offset int32
	index  int32 // in the document's anchors or chunks
}

type markKind uint8

const (
	anchorMark markKind = iota
	aliasMark
	chunkMark
)

type anchor struct {
	chunk   *chunk
	aliased bool
	// node is kept from the chunk's first load, if an alias needs it.
	node      *Node
	composing bool
}

// source is a chunk as the library is given it.
type source struct {
	text []byte
	// shifts say, in order, what to add to the library's line numbers.
	shifts []lineShift
}

type lineShift struct {
	fromLine, by int
}

func (d *Document) sourceOf(c *chunk) source {
	var s source
	closing, shift := "", c.startLine-2 // for the line break that is put first
	switch c.list.kind {
	case flowList:
		s.text, closing = []byte("\n["), "]"
	case blockList:
		s.text = c.list.newLine()
	default:
		shift = 0
	}
	s.shifts = []lineShift{{by: shift}}
	appendText := appendYAML
	if d.isJSON {
		appendText = AppendJSON
	}
	next := c.start
	for _, m := range c.marks {
		s.text = append(appendText(s.text, d.text[next:m.offset]), m.prefix(d)...)
		next = int(m.offset) + 1
		if m.kind == chunkMark {
			nested := d.chunks[m.index]
			next = nested.end
			if nested.endLine > nested.startLine {
				s.text = append(s.text, nested.list.newLine()...)
				following := nested.startLine - shift + 1
				shift = nested.endLine - following
				s.shifts = append(s.shifts, lineShift{fromLine: following, by: shift})
			}
		}
	}
	s.text = append(appendText(s.text, d.text[next:c.end]), closing...)
	return s
}

// prefix is what replaces the first character of an anchor or alias, or all of a chunk.
func (m mark) prefix(d *Document) string {
	switch {
	case m.kind != chunkMark:
		return "&"
	case d.chunks[m.index].list.kind == flowList:
		return " &chunk , "
	}
	return "- &chunk"
}

func appendYAML(to, text []byte) []byte {
	return append(to, text...)
}

// load parses a chunk, and returns its list or the file's root.
func (d *Document) load(c *chunk) (Node, error) {
	source := d.sourceOf(c)
	if c.loaded {
		d.reparsed += len(source.text)
		if d.reparsed > d.maxReparsed {
			return Node{}, problem(c.startLine, "aliases repeat this list so often that the file is too large")
		}
	}
	c.loaded = true

	var root Node
	composer := composer{document: d, source: source, marks: c.marks}
	for documents := yaml.NewDecoder(bytes.NewReader(source.text)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, composer.finish(c.startLine)
		}
		if err != nil {
			return Node{}, source.explain(err)
		}
		node, err := composer.compose(document.Content[0])
		node = d.resolve(node)
		switch {
		case err != nil:
			return Node{}, err
		case node.Kind == Null:
		case root.Kind != Null:
			return Node{}, problem(source.lineInFile(document.Line), `a second document starts here; remove the "---" and join the two`)
		default:
			root = node
		}
	}
}
