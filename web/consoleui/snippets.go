package consoleui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/write/starter"
	"github.com/quotaline/quotaline/web/ui"
)

// Snippets returns programs that send a template's first request.
func Snippets(publicURL string, template starter.Template, secrets starter.Secrets) []ui.Snippet {
	check := ui.SampleRequest{URL: publicURL + "/check"}
	switch {
	case template.NeedsToken():
		var units []string
		for _, unit := range slices.Sorted(maps.Keys(template.Units)) {
			units = append(units, fmt.Sprintf("%q: %d", unit, template.Units[unit]))
		}
		check.Header, check.Value = "Authorization", "Bearer "+secrets.Token
		check.Body = fmt.Sprintf(`{"key": %q, "units": {%s}}`, secrets.Key, strings.Join(units, ", "))
	case secrets.Key != "":
		check.Header, check.Value = "X-API-Key", secrets.Key
	}
	return check.Snippets()
}
