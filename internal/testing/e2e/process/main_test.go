// Package process_test tests what only real processes show: several instances,
// signals and the command line.
package process_test

import (
	"fmt"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// singleKeyConfig returns a config in which a plan and an account share a name. The account has the
// key "main", and is far from the end of its day and month.
func singleKeyConfig(name, rules string) string {
	return fmt.Sprintf(`
plans:
  - {name: %[1]s, rules: [%[2]s]}
accounts:
  - {name: %[1]s, plan: %[1]s, time_zone: %[3]s, billing_anchor: %[4]s, keys: [{name: main, secret: %[5]s}]}
`, name, rules, harness.MiddayZone(), harness.MidmonthAnchor(), secretOf(name))
}

func secretOf(account string) string { return "the-secret-key-of-" + account }

const monthlyHundred = "{name: monthly, limit: 100, window: month}"
