package yamltree

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends valid JSON, or a part of it that splits no string, in a spelling
// that the YAML library reads alike. That lacks \/ and surrogate pairs, refuses or
// folds some unescaped characters, and allows no tab outside the outermost brackets.
func AppendJSON(to, text []byte) []byte {
	for c := (cursor{text: text}); !c.atEnd(); {
		start := c.offset
		switch char := c.peek(0); char {
		case '"':
			c.skipQuoted()
			to = appendString(to, text[start:c.offset])
		case '\t':
			c.offset++
			to = append(to, ' ')
		default:
			c.offset++
			to = append(to, char)
		}
	}
	return to
}

func appendString(to, quoted []byte) []byte {
	mayDiffer := slices.ContainsFunc(quoted, func(char byte) bool { return char == '\\' || char > '~' })
	var value string
	if !mayDiffer || !utf8.Valid(quoted) || json.Unmarshal(quoted, &value) != nil {
		return append(to, quoted...) // the library reports a wrong encoding
	}
	return strconv.AppendQuote(to, value)
}
