package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// samples contain text that could be mistaken for the start of an item, an anchor or an alias.
var samples = []string{
	"a:\n- x: 1\n  y: [1, 2, {z: [3,4]}]\n-\n- - p\n  - q\n- r\nb:\n  - 1\n  - 2\n",
	"- \"a\n- b\"\n- 'c''\n- d'\n- e\n  - f\n- [g,\nh, i]\n- \"\\\"\n- \\\\\"\n- j",
	"- |\n  a\n  - \"b\n\n- >+2\n     c\n   *d\n \n- k: |-\n  l: it's\n- |1 # \"\n  m\n # n\n- o",
	"# - a\n- b # \"c\n# d\n- e#f &g *h\n- [i, # ], j\n  k, l \"m, n' , \"o, p\", q]\n- r",
	"- &a {x: &b 1}\n- *a\n- &a [*b, 2, 3]\n- {<<: *a, *b : *b}\n- &n\n- *n\n- *a\n- !!str &c d\n- *c",
	"a: &l\n- &x 1\n- 2\n- &y 3\nb: *l\nc: [*y, *x, *l]\n*x : *y\n",
	"? - a\n  - b\n: - c\n  - d\n? e\nf: [g: h, ? i : j, k: [l, m], \"n\":o, p]\n",
	"%YAML 1.1\n---\n- a\n- b\n...\n---\n",
	"--- [a,\n b,\n\n c, d,\n]\n",
	"- a\r\n- b\r- c\u0085- d\u2028- é\u2029- !!null f\n- !t,] g\n- h",
	"{\"a\": [1, \"b,\", {\"c\": [null, true, 2]},\n\t[], {}], \"d\": \"*e\"}",
	"- a\n- {b: c\n- {d: e}\n- f", "- a\n- \"b\n- \"c\"\n- d", "[a, b,, c]", "[a, b}", "&a b\n---\n*a", "- &a a\n- *a b\n- c", "- a\n- *b", "- a\n - b: c\n- d",
}

// FuzzChunkedParseMatchesWholeParse splits the text into tiny chunks, and compares the result with the
// library's parse of the whole text.
func FuzzChunkedParseMatchesWholeParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample, uint8(1))
		f.Add(sample, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, chunkTokens uint8) {
		if !utf8.ValidString(text) || strings.Contains(text, "\ufeff") || strings.Contains(text, "%TAG") || len(text) > 300 {
			t.Skip("encodings are tested elsewhere, tag handles do not reach chunks, and long texts may exceed a limit")
		}
		want, wantErr := readWhole(text)
		got, err := readInChunks(text, max(1, int(chunkTokens)))
		switch {
		case errors.Is(wantErr, errUnsupported), emptyKey.MatchString(text):
		case wantErr != nil:
			require.Error(t, err, "the library says %v", wantErr)
		default:
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

// emptyKey matches "[?, a]", in which the library loses the comma.
var emptyKey = regexp.MustCompile(`\?(\s|#.*)*[,:\]]`)

var errUnsupported = errors.New("no config file has this")

func readWhole(text string) (string, error) {
	source := []byte(text)
	if json.Valid(source) {
		source = AppendJSON(nil, source)
	}
	var out strings.Builder
	for documents := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return out.String(), nil
		case err != nil:
			return "", err
		case document.Content[0].Tag == "!!null":
		case out.Len() > 0:
			return "", errors.New("a second document")
		default:
			if err := describeParsed(&out, document.Content[0], 0); err != nil {
				return "", err
			}
		}
	}
}

const maxDescribedDepth = 12

func describeParsed(out *strings.Builder, node *yaml.Node, depth int) error {
	line := node.Line
	if node.Alias != nil {
		node = node.Alias
	}
	if depth > maxDescribedDepth || (node.Tag == "!!null" && len(node.Content) > 0) {
		return errUnsupported
	}
	describe(out, Node{Kind: kindOf(node), Line: int32(line), Value: node.Value}, depth)
	for _, child := range node.Content {
		if err := describeParsed(out, child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func readInChunks(text string, chunkTokens int) (string, error) {
	d, err := parse([]byte(text), math.MaxInt, chunkTokens, shortMappings)
	if err != nil || d.Root.Kind == Null {
		return "", err
	}
	var out strings.Builder
	var walk func(Node, int)
	walk = func(node Node, depth int) {
		describe(&out, node, depth)
		switch {
		case depth > maxDescribedDepth:
		case node.Kind == List:
			for item := range d.Items(node) {
				walk(item, depth+1)
			}
		case node.Kind == Mapping:
			for key, value := range d.Entries(node) {
				walk(key, depth+1)
				walk(value, depth+1)
			}
		}
	}
	walk(d.Root, 0)
	return out.String(), d.Err()
}

func describe(out *strings.Builder, node Node, depth int) {
	if node.Kind == Null {
		node.Line = 0 // the library places an empty value by the tokens around it
	}
	fmt.Fprintf(out, "%*skind %d on line %d: %q\n", depth, "", node.Kind, node.Line, node.Value)
}

func TestItemAgreesWithItems(t *testing.T) {
	d, err := parse([]byte("- &n\n- a\n- *n\n- b\n- c\n-\n- d\n- e\n"), math.MaxInt, 3, shortMappings)
	require.NoError(t, err)
	for range 2 { // the second time, the chunks' lengths are known
		for index, want := range []string{"a", "b", "c", "d", "e", ""} {
			item, found := d.Item(d.Root, index)
			assert.Equal(t, want, item.Value)
			assert.Equal(t, want != "", found)
		}
	}
}

func TestReparsingCausedByAliasesIsBounded(t *testing.T) {
	d, err := parse([]byte("- &list\n  - a # "+strings.Repeat("x", maxCachedBytes)+"\n  - b\n"+strings.Repeat("- *list\n", 10)), 3*maxCachedBytes, 1, shortMappings)
	require.NoError(t, err)
	lists := 0
	for list := range d.Items(d.Root) {
		for item := range d.Items(list) {
			if item.Value == "b" {
				lists++
			}
		}
	}
	assert.Equal(t, 3, lists)
	require.ErrorContains(t, d.Err(), "line 2: aliases repeat this list so often")
}
