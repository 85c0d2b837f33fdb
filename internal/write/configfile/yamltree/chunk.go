package yamltree

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// chunk is a span of text that the YAML library parses in one call. It is the whole file or a run of
// consecutive list items, excluding any chunks nested in it.
type chunk struct {
	start, end         int // offsets in the text
	startLine, endLine int
	list               collection // the list that holds the items; zero for the whole file
	marks              []mark
	cached             *Node // the parsed items, cached if aliases repeat them
	loaded, counted    bool
	length             int // the number of non-null items; valid once counted
}

// mark is the position of an anchor, an alias or a nested chunk. The library cannot resolve an alias
// across chunks, so aliases and nested chunks are rewritten as anchors on empty values. The library's
// anchored nodes therefore correspond one to one with a chunk's marks.
type mark struct {
	kind   markKind
	offset int32
	index  int32 // an index into Document.anchors or Document.chunks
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
	// node is saved when the chunk is first loaded, if an alias refers to the anchor.
	node      *Node
	composing bool
}

// source is the rewritten text of a chunk that is passed to the library.
type source struct {
	text []byte
	// shifts, sorted by fromLine, convert the library's line numbers to the file's.
	shifts []lineShift
}

type lineShift struct {
	fromLine, by int
}

func (d *Document) sourceOf(c *chunk) source {
	var s source
	var closing string
	shift := c.startLine - 2 // a line break is prepended, so the chunk starts on the library's line 2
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
		s.text = append(appendText(s.text, d.text[next:m.offset]), m.replacement(d)...)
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

// replacement returns the text that replaces an anchor's or alias's first character, or a whole chunk.
func (m mark) replacement(d *Document) string {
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
		d.reparsedBytes += len(source.text)
		if d.reparsedBytes > d.maxReparsedBytes {
			return Node{}, errorAt(c.startLine, "aliases repeat this list so often that the file is too large")
		}
	}
	c.loaded = true

	var root Node
	composer := composer{document: d, source: source, marks: c.marks}
	for documents := yaml.NewDecoder(bytes.NewReader(source.text)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			if len(composer.marks) > 0 { // the library missed a mark that the first pass found
				return root, unexpectedText(c.startLine)
			}
			return root, nil
		}
		if err != nil {
			return Node{}, source.addHint(err)
		}
		node, err := composer.compose(document.Content[0])
		node = d.resolve(node)
		switch {
		case err != nil:
			return Node{}, err
		case node.Kind == Null:
		case root.Kind != Null:
			return Node{}, errorAt(source.lineInFile(document.Line), `a second document starts here; remove the "---" and join the two`)
		default:
			root = node
		}
	}
}
