package process_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

func TestTheManualAndTheAlertRulesNameTheMetricsThatAreServed(t *testing.T) {
	t.Parallel()
	config := singleKeyConfig("acme", monthlyHundred+", {name: trial, limit: 1, window: month, mode: shadow}")
	server := harness.NewStores(t).Serve("--smtp-url", "log", "--config", harness.WriteTempFile(t, config)).Start(t)
	for range 2 { // a metric with labels appears when it first counts
		require.True(t, server.Check(t, secretOf("acme")).Allowed)
	}
	_, served := server.Call(t, http.MethodGet, "/metrics", "")

	root, err := launch.Root(t.Context())
	require.NoError(t, err)
	manual, err := os.ReadFile(filepath.Join(root, "docs", "running", "monitoring.md"))
	require.NoError(t, err)
	rules, err := os.ReadFile(filepath.Join(root, "docs", "prometheus", "alerts.yml"))
	require.NoError(t, err)

	assert.Equal(t, namesIn(t, served, `# TYPE (quotaline_\w+)`), namesIn(t, manual, "`(quotaline_\\w+)`"))
	assert.Subset(t, namesIn(t, served, `(?m)^(quotaline_\w+)`), namesIn(t, rules, `(quotaline_\w+)`))
}

func namesIn(t *testing.T, text []byte, pattern string) (names []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	require.NotEmpty(t, names)
	slices.Sort(names)
	return slices.Compact(names)
}
