package ui

import (
	"fmt"
	"regexp"
	"strings"
)

// SampleRequest is a first request to copy. Its Header may be empty, and without a Body it is a GET. The
// body is JSON that is also valid in JavaScript and Python.
type SampleRequest struct {
	URL, Header, Value, Body string
}

// Snippets returns programs that send the request, and print the answer's status first.
func (r SampleRequest) Snippets() []Snippet {
	return []Snippet{{Language: "curl", Code: r.curl()}, {Language: "Node.js", Code: r.node()}, {Language: "Python", Code: r.python()}}
}

var plainWord = regexp.MustCompile(`^[\w/:.@%+-]+$`)

// shellWord quotes a text, unless a shell would take it as it is.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (r SampleRequest) curl() string {
	code := "curl -i " + shellWord(r.URL)
	if r.Header != "" {
		code += fmt.Sprintf(" \\\n  -H '%s: %s'", r.Header, r.Value)
	}
	if r.Body != "" {
		code += fmt.Sprintf(" \\\n  -d '%s'", r.Body)
	}
	return code
}

func (r SampleRequest) node() string {
	var options string
	if r.Header != "" {
		options = fmt.Sprintf("  headers: {%q: %q},\n", r.Header, r.Value)
	}
	if r.Body != "" {
		options += fmt.Sprintf("  method: \"POST\",\n  body: JSON.stringify(%s),\n", r.Body)
	}
	if options != "" {
		options = ", {\n" + options + "}"
	}
	return fmt.Sprintf("fetch(%q%s).then(async (response) => console.log(response.status, await response.text()));", r.URL, options)
}

func (r SampleRequest) python() string {
	imports, arguments := "import urllib.request", fmt.Sprintf("    %q,\n", r.URL)
	if r.Header != "" {
		arguments += fmt.Sprintf("    headers={%q: %q},\n", r.Header, r.Value)
	}
	if r.Body != "" {
		imports = "import json\n" + imports
		arguments += fmt.Sprintf("    data=json.dumps(%s).encode(),\n", r.Body)
	}
	return imports + "\n\nrequest = urllib.request.Request(\n" + arguments + `)
with urllib.request.urlopen(request) as response:
    print(response.status, response.read().decode())`
}
