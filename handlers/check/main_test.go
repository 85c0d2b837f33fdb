package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(onBothPorts{m}))
}

// onBothPorts runs every test of the package on the main port, and then on the check port.
type onBothPorts struct{ *testing.M }

func (m onBothPorts) Run() int {
	fmt.Println("On the main port:")
	onMain := m.M.Run()
	fmt.Println("On the check port:")
	apptest.Defaults = []apptest.Option{apptest.WithCheckPort}
	return max(onMain, m.M.Run())
}

const (
	firstKey  = "the-first-key-of-acme"
	secondKey = "the-second-key-of-acme"

	byFirstKey  = `{"key": "` + firstKey + `"}`
	bySecondKey = `{"key": "` + secondKey + `"}`
	withKey     = "X-API-Key: " + firstKey
)

// planWith returns a config whose account acme has two keys, on a plan of these rules.
func planWith(rules ...string) string {
	return fmt.Sprintf(`
plans:
  - {name: basic, rules: [{%s}]}
accounts:
  - {name: acme, plan: basic, keys: [{name: first, secret: %s}, {name: second, secret: %s}]}
`, strings.Join(rules, "}, {"), firstKey, secondKey)
}

func start(t *testing.T, rules ...string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, planWith(rules...))
}

// with adds fields to the check by the first key.
func with(fields string) string {
	return `{"key": "` + firstKey + `", ` + fields + `}`
}
