package release_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestConfigFilesMeanTheSame(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		released, current := r.serve(t, harness.NewStores(t)), serve(t, harness.Binary(), harness.NewStores(t))
		for name, text := range r.configFiles(t) {
			t.Run(name, func(t *testing.T) {
				meaning := applyAndSnapshot(t, r, released, text)
				assertCompatible(t, r, meaning.changesIn(applyAndSnapshot(t, r, current, text)))

				exported := released.CLI("export", "--hashes").WithProgram(r.binary(t)).Output(t)
				assertCompatible(t, r, applyAndSnapshot(t, r, released, exported).changesIn(applyAndSnapshot(t, r, current, exported)))
			})
		}
	})
}

// configFiles returns the release's examples, and the files that testdata has for its version.
func (r release) configFiles(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, folder := range []string{filepath.Join(r.source(t), "examples"), filepath.Join("testdata", r.Version)} {
		paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			files[filepath.Base(path)] = string(text)
		}
	}
	require.NotEmpty(t, files)
	return files
}

var secretField = regexp.MustCompile(`secret: ([\w-]+)`)

// applyAndSnapshot replaces an instance's config with a file, using the release's command line. It
// returns the export that results, and the response to a check by each key in the file.
func applyAndSnapshot(t *testing.T, r release, instance *harness.Instance, file string) snapshot {
	t.Helper()
	instance.Admin(t, http.MethodPost, "/config/apply?prune=true", "{plans: [], accounts: []}")
	instance.CLI("apply", "-").WithProgram(r.binary(t)).Stdin(file).Output(t)

	var exported map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(instance.CLI("export").WithProgram(r.binary(t)).Output(t)), &exported))
	require.NotEmpty(t, exported)
	meaning := snapshot{}
	meaning.addDocument("export", exported)
	for _, match := range secretField.FindAllStringSubmatch(file, -1) {
		secret := match[1]
		answer := newClient(t, instance).check("/check", `{"peek": true, "key": "`+secret+`"}`)
		meaning.addBody(t, "a check by "+secret, answer.body)
	}
	return meaning
}

func TestAChangedMeaningIsDetected(t *testing.T) {
	t.Parallel()
	r := firstRelease
	instance, file := r.serve(t, harness.NewStores(t)), r.configFiles(t)["every_field.yaml"]
	released := applyAndSnapshot(t, r, instance, file)
	// Each edit has the effect that a build would have if it misread the original.
	for _, change := range []struct{ name, from, to, want string }{
		{"an ignored field", "    max_keys: 7\n", "", "export.plans[0].max_keys"},
		{"another default", "name: defaults, limit: 100,", "name: defaults, per: account, limit: 100,", "export.plans[0].rules[0].per"},
		{"another reading of a value", "window: week", "window: 5d", "export.plans[0].rules[9].window"},
		{"a misread hash", "secret_sha256: ", "budget: 1 # ", "a check by the-hashed-secret-of-acme.allowed"},
	} {
		t.Run(change.name, func(t *testing.T) {
			changed := applyAndSnapshot(t, r, instance, replace(t, file, change.from, change.to))
			assertDetected(t, change.want, released.changesIn(changed))
		})
	}
}
