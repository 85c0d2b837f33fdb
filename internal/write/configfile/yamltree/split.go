package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const (
	// chunkTokens is the number of tokens at which a run of list items becomes a chunk.
	chunkTokens = 4096
	maxDepth    = 100
	maxAnchors  = 1_000_000
	// errorLookaheadBytes is how much text after a syntax error is passed to the library.
	errorLookaheadBytes = 64 << 10
)

// tokenLimit limits what the library parses in one call. Only lists can be split.
type tokenLimit struct {
	tokens  int
	message string
}

var (
	// Nothing but lists is long in a valid config file.
	shortMappings = tokenLimit{100_000, `too much content is outside any list; plans, accounts and keys are lists, so start each item with "- "`}
	longMappings  = tokenLimit{5_000_000, "the file has more than 5 million names, values and punctuation marks"}
)

var errSyntax = errors.New("syntax error")

type collectionKind uint8

const (
	noCollection collectionKind = iota
	blockList
	blockMapping
	flowList
	flowMapping
)

// collection is a list or a mapping that has started and not yet ended.
type collection struct {
	kind   collectionKind
	column int      // the column of a block collection's dashes or keys
	run    position // the start of the items that are not yet in a chunk
}

// position is where a run of items starts, with the splitter's counts at that point.
type position struct {
	offset, line, tokens, marks int
}

func (c collection) isFlow() bool {
	return c.kind == flowList || c.kind == flowMapping
}

// newLine returns a line break followed by the indentation of an item.
func (c collection) newLine() []byte {
	if c.isFlow() {
		return []byte("\n ") // "---" and "%" are special in the first column
	}
	return append([]byte{'\n'}, bytes.Repeat([]byte{' '}, c.column)...)
}

// splitter is the first pass. It tracks just enough nesting to know where list items start and which
// anchor each alias refers to, and leaves the rest to the library.
type splitter struct {
	cursor
	document    *Document
	chunkTokens int
	limit       tokenLimit
	open        []collection
	anchorIndex map[string]int32 // maps each name to its latest anchor

	// tokens and marks cover only the text that is not yet in a chunk.
	tokens int
	marks  []mark

	// keyColumn is where a block mapping's key would have started on this line, or -1.
	keyColumn     int
	tokenLine     int
	afterValue    bool
	commentColumn int
}

// split finds the document's chunks, and returns the outermost.
func (d *Document) split(chunkTokens int, limit tokenLimit) (*chunk, error) {
	s := splitter{
		cursor: cursor{text: d.text, line: 1}, document: d, chunkTokens: chunkTokens, limit: limit,
		open: []collection{{column: -1}}, anchorIndex: map[string]int32{},
	}
	var err error
	for err == nil && !s.atEnd() {
		err = s.next()
	}
	root := s.cut(collection{run: position{line: 1}})
	if errors.Is(err, errSyntax) {
		root.end = min(root.end+errorLookaheadBytes, len(d.text))
		return nil, d.diagnose(root, s.line)
	}
	return root, err
}

func (s *splitter) innermost() *collection {
	return &s.open[len(s.open)-1]
}

// next moves over white space, a comment or a token.
func (s *splitter) next() error {
	switch {
	case s.tokens > s.limit.tokens:
		return errorAt(s.line, s.limit.message)
	case len(s.open) > maxDepth:
		return errorAt(s.line, fmt.Sprintf("lists and fields are nested more than %d deep; check the indentation and brackets", maxDepth))
	case s.isBlank(0):
		s.skipBlanks()
	case s.peek(0) == '#':
		// The library merges aligned comments into one token, and keeps other comments separate.
		if s.column() != s.commentColumn {
			s.tokens++
		}
		s.commentColumn = s.column()
		s.skipToLineEnd()
	default:
		s.tokens++
		if !s.innermost().isFlow() && s.line != s.tokenLine {
			s.startBlockLine()
		}
		s.tokenLine = s.line
		return s.scanToken()
	}
	return nil
}

// startBlockLine closes the collections that the line's indentation ends.
func (s *splitter) startBlockLine() {
	s.keyColumn, s.afterValue = -1, false
	isItem := s.peek(0) == '-' && s.isBlank(1)
	for c := s.innermost(); c.column > s.column() || (c.column == s.column() && c.kind == blockList && !isItem); c = s.innermost() {
		s.open = s.open[:len(s.open)-1]
	}
}

func (s *splitter) scanToken() error {
	inFlow := s.innermost().isFlow()
	switch char := s.peek(0); {
	case s.atDocumentMarker(), s.column() == 0 && char == '%':
		return s.scanDocumentBoundary()
	case char == '-' && s.isBlank(1):
		return s.scanDash()
	case (char == '?' || char == ':') && (inFlow || s.isBlank(1)):
		s.scanKeyOrValueIndicator()
		return nil
	case char == ',':
		return s.scanComma()
	case char == ']':
		return s.closeFlow(flowList)
	case char == '}':
		return s.closeFlow(flowMapping)
	case s.afterValue: // a quote or bracket is probably missing, so the rest cannot be split reliably
		return errSyntax
	case !inFlow && s.keyColumn < 0:
		s.keyColumn = s.column()
	}
	return s.scanValue()
}

// scanValue moves over a value, or over its opening bracket, anchor or tag.
func (s *splitter) scanValue() error {
	parent := s.innermost()
	switch char := s.peek(0); {
	case char == '[':
		s.offset++
		s.push(flowList, 0)
	case char == '{':
		s.offset++
		s.push(flowMapping, 0)
	case char == '!':
		s.skipWord()
	case char == '&':
		return s.scanAnchor()
	case char == '*':
		return s.scanAlias()
	case (char == '|' || char == '>') && !parent.isFlow():
		s.skipBlockScalar(parent.column)
	case char == '"' || char == '\'':
		s.skipQuoted()
		s.tokenLine, s.afterValue = s.line, true
	default:
		s.skipPlain(parent.column, parent.isFlow())
		s.afterValue = true
	}
	return nil
}

// scanDocumentBoundary moves over "---", "..." or a directive.
func (s *splitter) scanDocumentBoundary() error {
	if s.innermost().isFlow() {
		return errSyntax
	}
	s.open = s.open[:1]
	if s.peek(0) == '%' {
		s.skipToLineEnd()
	} else {
		s.skipWord()
	}
	return nil
}

func (s *splitter) scanDash() error {
	switch parent := s.innermost(); {
	case parent.isFlow(), s.keyColumn >= 0:
		return errSyntax
	case parent.kind == blockList && parent.column == s.column():
		s.cutIfFull()
	default:
		s.push(blockList, s.column())
	}
	s.offset++
	return nil
}

func (s *splitter) scanKeyOrValueIndicator() {
	if parent := s.innermost(); !parent.isFlow() {
		column := s.column()
		if s.keyColumn >= 0 {
			column = s.keyColumn
		}
		if column > parent.column {
			s.push(blockMapping, column)
		}
		s.keyColumn = -1
	}
	s.offset++
	s.afterValue = false
}

func (s *splitter) scanComma() error {
	if !s.innermost().isFlow() {
		return errSyntax
	}
	s.offset++
	s.afterValue = false
	if s.innermost().kind == flowList {
		s.cutIfFull()
	}
	return nil
}

func (s *splitter) closeFlow(kind collectionKind) error {
	if s.innermost().kind != kind {
		return errSyntax
	}
	s.open = s.open[:len(s.open)-1]
	s.offset++
	s.afterValue = true
	return nil
}

func (s *splitter) scanAnchor() error {
	if len(s.document.anchors) == maxAnchors {
		return errorAt(s.line, "the file has more than a million anchors; remove those that no alias uses")
	}
	m := mark{kind: anchorMark, offset: int32(s.offset), index: int32(len(s.document.anchors))}
	s.anchorIndex[string(s.readName())] = m.index
	s.document.anchors = append(s.document.anchors, new(anchor))
	s.marks = append(s.marks, m)
	return nil
}

func (s *splitter) scanAlias() error {
	offset := s.offset
	name := s.readName()
	index, known := s.anchorIndex[string(name)]
	if !known {
		return errorAt(s.line, fmt.Sprintf(`%sunknown anchor %.64q; define it earlier with "&", or quote a value that starts with "*"`, invalidSyntaxPrefix, name))
	}
	s.document.anchors[index].aliased = true
	s.marks = append(s.marks, mark{kind: aliasMark, offset: int32(offset), index: index})
	s.afterValue = true
	return nil
}

func (s *splitter) push(kind collectionKind, column int) {
	s.open = append(s.open, collection{kind: kind, column: column, run: s.position()})
}

func (s *splitter) position() position {
	return position{offset: s.offset, line: s.line, tokens: s.tokens, marks: len(s.marks)}
}

// cutIfFull makes a chunk of the innermost list's pending items, if they have enough tokens.
func (s *splitter) cutIfFull() {
	list := s.innermost()
	if s.tokens-list.run.tokens < s.chunkTokens {
		return
	}
	c := s.cut(*list)
	s.marks = append(s.marks, mark{kind: chunkMark, offset: int32(c.start), index: int32(len(s.document.chunks))})
	s.document.chunks = append(s.document.chunks, c)
	s.tokens++
	list.run = s.position()
}

// cut returns the chunk that extends from the start of the list's run to the cursor.
func (s *splitter) cut(list collection) *chunk {
	run := list.run
	c := &chunk{start: run.offset, end: s.offset, startLine: run.line, endLine: s.line, list: list, marks: slices.Clone(s.marks[run.marks:])}
	for _, m := range c.marks {
		if m.kind == anchorMark {
			s.document.anchors[m.index].chunk = c
		}
	}
	s.tokens, s.marks = run.tokens, s.marks[:run.marks]
	return c
}
