package yamltree

import (
	"sort"

	"go.yaml.in/yaml/v3"
)

// composer converts the library's nodes for one chunk to [Node] values.
type composer struct {
	document *Document
	source   source
	marks    []mark // the marks not yet matched to a node
}

func (c *composer) compose(parsed *yaml.Node) (Node, error) {
	if parsed.Anchor == "" {
		return c.convert(parsed)
	}
	line := c.source.lineInFile(parsed.Line)
	if len(c.marks) == 0 {
		return Node{}, unexpectedText(line)
	}
	m := c.marks[0]
	c.marks = c.marks[1:]

	isEmpty := parsed.Kind == yaml.ScalarNode && parsed.Value == "" && parsed.Style == 0
	switch {
	case m.kind == anchorMark:
		return c.defineAnchor(c.document.anchors[m.index], parsed)
	case !isEmpty:
		return Node{}, unexpectedText(line)
	case m.kind == chunkMark:
		return Node{Line: int32(line), chunk: c.document.chunks[m.index]}, nil
	case c.document.anchors[m.index].composing:
		return Node{}, errorAt(line, "an alias cannot be used inside its own anchor")
	}
	return Node{Line: int32(line), alias: c.document.anchors[m.index]}, nil
}

func (c *composer) defineAnchor(a *anchor, parsed *yaml.Node) (Node, error) {
	a.composing = true
	node, err := c.convert(parsed)
	a.composing = false
	if a.aliased && a.node == nil {
		a.node = new(node)
	}
	return node, err
}

func (c *composer) convert(parsed *yaml.Node) (Node, error) {
	node := Node{Kind: kindOf(parsed), Line: int32(c.source.lineInFile(parsed.Line)), Value: parsed.Value}
	node.children = make([]Node, len(parsed.Content))
	for i, child := range parsed.Content {
		composed, err := c.compose(child)
		if err != nil {
			return Node{}, err
		}
		node.children[i] = composed
	}
	return node, nil
}

func kindOf(parsed *yaml.Node) Kind {
	switch {
	case parsed.Tag == "!!null":
		return Null
	case parsed.Kind == yaml.SequenceNode:
		return List
	case parsed.Kind == yaml.MappingNode:
		return Mapping
	case parsed.Tag == "!!merge":
		return MergeKey
	}
	return Scalar
}

// lineInFile converts a line number from the library to a line number in the file.
func (s source) lineInFile(line int) int {
	later := sort.Search(len(s.shifts), func(i int) bool { return s.shifts[i].fromLine > line })
	return line + s.shifts[later-1].by
}
