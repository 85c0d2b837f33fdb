package route

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxEndpointBytes limits the length of an endpoint's name.
const MaxEndpointBytes = 200

const (
	// maxMethodBytes leaves room for the path, whatever a client sends as its method.
	maxMethodBytes = 24
	// maxSharedBytes is the length of the longest route that a name may keep in memory.
	maxSharedBytes = 256
	// nameBufferBytes fits a name until it is cut, so that it can be built on the stack.
	nameBufferBytes = MaxEndpointBytes + 32

	idPlaceholder = "{id}"
	ellipsis      = "…"
)

// Endpoint returns the name under which a route such as "POST /links/42?draft=1" is reported, or "" if
// the text is blank or invalid. The name is the first pattern that matches in the first index that has
// one. Otherwise it is the method and the canonical path, with "{id}" for each segment that looks like
// an id. Parameters such as ";jsessionid=1" are never a part of it.
//
// A name is printable UTF-8 of at most [MaxEndpointBytes], and has a slash. It shares memory with the
// text only if the text is short.
func Endpoint(text string, indexes ...*Index) string {
	r, err := Parse(text)
	if err != nil || r.path == "" {
		return ""
	}
	bare := r
	if strings.Contains(r.path, ";") {
		bare.path = path.Clean(stripParameters(r.path))
	}
	for _, index := range indexes {
		name, found := index.lookup(r)
		if !found && bare.path != r.path {
			name, found = index.lookup(bare)
		}
		if found {
			return name
		}
	}

	name := appendRouteName(make([]byte, 0, nameBufferBytes), bare)
	if len(name) <= len(text) && len(text) <= maxSharedBytes && text[:len(name)] == string(name) {
		return text[:len(name)]
	}
	return string(name)
}

// patternName returns the name of the endpoint that a valid pattern stands for.
func patternName(pattern string) string {
	method, target := splitMethod(NormalizePattern(pattern))
	return string(truncate(appendPrintable(appendMethod(nil, method), target)))
}

func appendRouteName(name []byte, r Route) []byte {
	name = appendMethod(name, r.method)
	for segment := range strings.SplitSeq(r.path[1:], "/") {
		if len(name) > MaxEndpointBytes {
			break
		}
		name = append(name, '/')
		if looksLikeID(segment) {
			name, segment = append(name, idPlaceholder...), customMethod(segment)
		}
		name = appendPrintable(name, segment)
	}
	return truncate(name)
}

// customMethod returns the ":cancel" of "42:cancel", which tells operations apart, or "" if the segment has none.
func customMethod(segment string) string {
	id, verb, _ := strings.Cut(segment, ":")
	isName := verb != "" && isLower(verb[0]) && leadingWord(verb) == verb && !looksLikeID(verb)
	if !isName || !looksLikeID(id) {
		return ""
	}
	return segment[len(id):]
}

func appendMethod(name []byte, method string) []byte {
	switch {
	case method == "":
		return name
	case len(method) > maxMethodBytes:
		return append(append(name, method[:maxMethodBytes]...), ellipsis+" "...)
	}
	return append(append(name, method...), ' ')
}

// appendPrintable percent-encodes spaces, unprintable characters and invalid UTF-8. It stops once the
// name is too long.
func appendPrintable(name []byte, text string) []byte {
	for text != "" && len(name) <= MaxEndpointBytes {
		if char := text[0]; '!' <= char && char <= '~' {
			name, text = append(name, char), text[1:]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		if r != ' ' && r != utf8.RuneError && unicode.IsPrint(r) {
			name = append(name, text[:size]...)
		} else {
			for i := range size {
				name = append(name, '%', upperHex[text[i]>>4], upperHex[text[i]&0xF])
			}
		}
		text = text[size:]
	}
	return name
}

// truncate ends a name that is too long with an ellipsis, without splitting a character or an escape.
func truncate(name []byte) []byte {
	if len(name) <= MaxEndpointBytes {
		return name
	}
	end := MaxEndpointBytes - len(ellipsis)
	for !utf8.RuneStart(name[end]) {
		end--
	}
	switch {
	case name[end-1] == '%':
		end--
	case name[end-2] == '%':
		end -= 2
	}
	return append(name[:end], ellipsis...)
}
