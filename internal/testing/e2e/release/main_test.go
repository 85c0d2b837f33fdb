// Package release_test verifies that this build is compatible with each release. It builds the
// release's commit, compares the two builds, and runs them side by side.
package release_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

var firstRelease = release(launch.Releases[0])

// corrections holds, by version, patterns of the differences that break no
// program, such as a wrong result that was corrected. Give each its reason.
var corrections = map[string][]string{
	"v0.1.0": {
		// The IETF's headers presented a rule that counts tokens as one that counts requests.
		`: header Ratelimit(-Policy)?: changed from ".*\\"tokens\\";[rq]=`,
		// A rule's description is a sentence for people, and the same as on the pages, which say "points".
		`report\.rules\[\d+\]\.description: changed from "string [\d,]+ cost points .*" to "string [\d,]+ points `,
	},
}

func TestMain(m *testing.M) { harness.Main(m) }

// forEachRelease runs a parallel subtest for each release.
func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	t.Parallel()
	for _, r := range launch.Releases {
		t.Run(r.Version, func(t *testing.T) {
			t.Parallel()
			test(t, release(r))
		})
	}
}

// assertCompatible fails the test on any difference that is not a listed correction.
func assertCompatible(t *testing.T, r release, differences []string) {
	t.Helper()
	for _, pattern := range corrections[r.Version] {
		differences = slices.DeleteFunc(differences, regexp.MustCompile(pattern).MatchString)
	}
	if len(differences) > 0 {
		t.Errorf("this build breaks %s; see \"Compatibility\" in CONTRIBUTING.md:\n%s", r.Version, strings.Join(differences, "\n"))
	}
}

// assertDetected tests a compatibility guard that was given a deliberate change. The differences
// must contain want, or be empty if want is empty.
func assertDetected(t *testing.T, want string, differences []string) {
	t.Helper()
	report := strings.Join(differences, "\n")
	if want == "" && report != "" {
		t.Errorf("a compatible change was reported:\n%s", report)
	} else if !strings.Contains(report, want) {
		t.Errorf("the report lacks %q:\n%s", want, report)
	}
}

// replace replaces every occurrence of a text, and fails the test if there is none.
func replace(tb testing.TB, text, from, to string) string {
	tb.Helper()
	if !strings.Contains(text, from) {
		tb.Fatalf("there is no %q to replace", from)
	}
	return strings.ReplaceAll(text, from, to)
}
