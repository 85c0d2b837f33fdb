package consoleui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/write/starter"
	"github.com/quotaline/quotaline/web/ui"
)

// Snippets returns programs that send a template's first request, and print the answer's status first.
func Snippets(publicURL string, template starter.Template, secrets starter.Secrets) []ui.Snippet {
	check := newFirstCheck(publicURL, template, secrets)
	return []ui.Snippet{{Language: "curl", Code: check.curl()}, {Language: "Node.js", Code: check.node()}, {Language: "Python", Code: check.python()}}
}

// firstCheck is a template's first request. Its header is empty for an anonymous plan, and its body for a GET.
// The body is JSON that is also valid in JavaScript and Python.
type firstCheck struct {
	url, header, value, body string
}

func newFirstCheck(publicURL string, template starter.Template, secrets starter.Secrets) firstCheck {
	check := firstCheck{url: publicURL + "/check"}
	switch {
	case template.NeedsToken():
		var units []string
		for _, unit := range slices.Sorted(maps.Keys(template.Units)) {
			units = append(units, fmt.Sprintf("%q: %d", unit, template.Units[unit]))
		}
		check.header, check.value = "Authorization", "Bearer "+secrets.Token
		check.body = fmt.Sprintf(`{"key": %q, "units": {%s}}`, secrets.Key, strings.Join(units, ", "))
	case secrets.Key != "":
		check.header, check.value = "X-API-Key", secrets.Key
	}
	return check
}

func (check firstCheck) curl() string {
	code := "curl -i " + check.url
	if check.header != "" {
		code += fmt.Sprintf(" \\\n  -H '%s: %s'", check.header, check.value)
	}
	if check.body != "" {
		code += fmt.Sprintf(" \\\n  -d '%s'", check.body)
	}
	return code
}

func (check firstCheck) node() string {
	var options string
	if check.header != "" {
		options = fmt.Sprintf("  headers: {%q: %q},\n", check.header, check.value)
	}
	if check.body != "" {
		options += fmt.Sprintf("  method: \"POST\",\n  body: JSON.stringify(%s),\n", check.body)
	}
	if options != "" {
		options = ", {\n" + options + "}"
	}
	return fmt.Sprintf("fetch(%q%s).then(async (response) => console.log(response.status, await response.text()));", check.url, options)
}

func (check firstCheck) python() string {
	imports, arguments := "import urllib.request", fmt.Sprintf("    %q,\n", check.url)
	if check.header != "" {
		arguments += fmt.Sprintf("    headers={%q: %q},\n", check.header, check.value)
	}
	if check.body != "" {
		imports = "import json\n" + imports
		arguments += fmt.Sprintf("    data=json.dumps(%s).encode(),\n", check.body)
	}
	return imports + "\n\nrequest = urllib.request.Request(\n" + arguments + `)
with urllib.request.urlopen(request) as response:
    print(response.status, response.read().decode())`
}
