package check_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// The Makefile runs this package's tests once with the flag and once without.
var useCheckPort = flag.Bool("check-port", false, "send the checks to the check port instead of the main port")

func TestMain(m *testing.M) {
	flag.Parse()
	if *useCheckPort {
		apptest.Defaults = []apptest.Option{apptest.WithCheckPort}
	}
	testenv.Main(m)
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
	braced := make([]string, len(rules))
	for i, rule := range rules {
		braced[i] = "{" + rule + "}"
	}
	return fmt.Sprintf(`
plans:
  - {name: basic, rules: [%s]}
accounts:
  - {name: acme, plan: basic, keys: [{name: first, secret: %s}, {name: second, secret: %s}]}
`, strings.Join(braced, ", "), firstKey, secondKey)
}

func start(t *testing.T, rules ...string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, planWith(rules...))
}

// with returns the body of a check by the first key, with more fields.
func with(fields string) string {
	return `{"key": "` + firstKey + `", ` + fields + `}`
}
