package yamltree

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends valid JSON, or a part that splits no string, rewritten so that the YAML library
// reads the same values. The library does not support \/ or surrogate pairs, rejects or folds some
// unescaped characters, and allows no tab outside the outermost brackets.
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
		return append(to, quoted...) // invalid UTF-8 is left for the library to report
	}
	return strconv.AppendQuote(to, value)
}
