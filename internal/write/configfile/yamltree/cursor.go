package yamltree

import "bytes"

// cursor skips over YAML tokens without decoding them. It must end each token where the library does.
type cursor struct {
	text            []byte
	offset          int
	line, lineStart int
}

func (c *cursor) atEnd() bool { return c.offset >= len(c.text) }

// column counts bytes, not characters. That is safe because only ASCII can precede a token whose column
// matters.
func (c *cursor) column() int { return c.offset - c.lineStart }

// peek returns the byte at the given distance ahead, or 0 past the end of the text.
func (c *cursor) peek(ahead int) byte {
	if c.offset+ahead >= len(c.text) {
		return 0
	}
	return c.text[c.offset+ahead]
}

func (c *cursor) hasPrefix(ahead int, prefix string) bool {
	return bytes.HasPrefix(c.text[c.offset+ahead:], []byte(prefix))
}

// breakLength returns the length of the line break ahead, or 0 if there is none.
func (c *cursor) breakLength(ahead int) int {
	switch char := c.peek(ahead); {
	case char > '\r' && char < 0x80, char == 0:
		return 0
	case char == '\n':
		return 1
	}
	for _, lineBreak := range [...]string{"\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if c.hasPrefix(ahead, lineBreak) {
			return len(lineBreak)
		}
	}
	return 0
}

// isBlank reports whether white space or the end of the text lies ahead.
func (c *cursor) isBlank(ahead int) bool {
	char := c.peek(ahead)
	return char == ' ' || char == '\t' || c.offset+ahead >= len(c.text) || c.breakLength(ahead) > 0
}

func (c *cursor) atDocumentMarker() bool {
	return c.column() == 0 && (c.hasPrefix(0, "---") || c.hasPrefix(0, "...")) && c.isBlank(3)
}

// advance moves over one byte or one line break.
func (c *cursor) advance() {
	if length := c.breakLength(0); length > 0 {
		c.offset += length
		c.line, c.lineStart = c.line+1, c.offset
	} else if !c.atEnd() {
		c.offset++
	}
}

func (c *cursor) skipBlanks() {
	for !c.atEnd() && c.isBlank(0) {
		c.advance()
	}
}

func (c *cursor) skipWord() {
	for !c.isBlank(0) {
		c.offset++
	}
}

func (c *cursor) skipToLineEnd() {
	for !c.atEnd() && c.breakLength(0) == 0 {
		c.offset++
	}
}

// readName moves over an anchor or an alias, and returns its name.
func (c *cursor) readName() []byte {
	c.offset++
	start := c.offset
	for isNameCharacter(c.peek(0)) {
		c.offset++
	}
	return c.text[start:c.offset]
}

func isNameCharacter(char byte) bool {
	return 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' || '0' <= char && char <= '9' || char == '_' || char == '-'
}

func (c *cursor) skipQuoted() {
	quote := c.peek(0)
	for c.offset++; !c.atEnd(); c.advance() {
		switch char := c.peek(0); {
		case quote == '"' && char == '\\', quote == '\'' && char == quote && c.peek(1) == quote:
			c.offset++ // an escape
		case char == quote:
			c.offset++
			return
		}
	}
}

// skipPlain moves over an unquoted scalar and the white space after it. Outside brackets, the scalar
// continues on the following lines that are indented more than its parent.
func (c *cursor) skipPlain(parentColumn int, inFlow bool) {
	for {
		for ; !c.isBlank(0); c.offset++ {
			if char := c.peek(0); (char == ':' && c.isBlank(1)) || (inFlow && isFlowIndicator(char)) {
				return
			}
		}
		c.skipBlanks()
		if c.atEnd() || c.peek(0) == '#' || c.atDocumentMarker() || (!inFlow && c.column() <= parentColumn) {
			return
		}
	}
}

func isFlowIndicator(char byte) bool {
	return char == ',' || char == '?' || char == '[' || char == ']' || char == '{' || char == '}'
}

// skipBlockScalar moves over a scalar that starts with "|" or ">".
func (c *cursor) skipBlockScalar(parentColumn int) {
	indent := 0
	for c.offset++; !c.isBlank(0) && c.peek(0) != '#'; c.offset++ {
		if char := c.peek(0); '1' <= char && char <= '9' {
			indent = max(parentColumn, 0) + int(char-'0')
		}
	}
	c.skipToLineEnd()
	deepest := c.skipEmptyLines()
	if indent == 0 {
		indent = max(deepest, parentColumn+1, 1)
	}
	for !c.atEnd() && c.column() >= indent {
		c.skipToLineEnd()
		c.skipEmptyLines()
	}
}

// skipEmptyLines moves from the end of a line to the next character that is not a space, and returns
// the deepest indentation that it passed.
func (c *cursor) skipEmptyLines() (deepest int) {
	for c.breakLength(0) > 0 {
		c.advance()
		for c.peek(0) == ' ' {
			c.offset++
		}
		deepest = max(deepest, c.column())
	}
	return deepest
}
