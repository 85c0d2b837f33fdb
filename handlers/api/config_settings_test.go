package api_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/write/logo"
)

func TestSettingsTravelInTheConfigFile(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	export := func() string { return q.API("GET /config", "").Expect(http.StatusOK).Body }
	defaults := export()
	assert.NotContains(t, defaults, "settings")

	const file = "settings: {product_name: Müller, quota_thresholds: [95, 50], refusal_percent: 0, refusal_minutes: 5}"
	assert.Len(t, changesOf(q.API("POST /config/apply?dry_run=true", file)), 2)
	assert.Equal(t, defaults, export())
	q.Apply(file)
	assert.Equal(t, "settings:\n  product_name: Müller\n  quota_thresholds: [50, 95]\n  refusal_percent: 0\n"+defaults, export())
	assert.Empty(t, changesOf(q.API("POST /config/apply?prune=true", "settings: {refusal_minutes: 5}")), "what a file leaves out stays")

	image := "GIF89a" + strings.Repeat("\xff", logo.MaxBytes-6)
	encoded := base64.StdEncoding.EncodeToString([]byte(image))
	q.Apply("settings:\n  quota_thresholds: []\n  logo: |\n    " + encoded[:76] + "\n    " + encoded[76:])
	elsewhere := apptest.Start(t, export())
	assert.Equal(t, q.API("GET /settings", "").Body, elsewhere.API("GET /settings", "").Body)
	assert.Equal(t, model.HashOf(image), model.HashOf(elsewhere.Do("GET /portal/logo", "").Body))

	q.Apply("settings: {product_name: null, logo: null, quota_thresholds: null, refusal_percent: null}")
	assert.Equal(t, defaults, export())
}

func TestABadSettingInAFileNamesItsLineAndChangesNothing(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	before := q.API("GET /config", "").Body
	for rest, want := range map[string]string{
		"  refusal_minutes: 61":          "line 3: settings.refusal_minutes: must be from 1 to 60",
		"  logo: logo.png":               "line 3: settings.logo: must be a file's content in base64",
		"  logo: aGVsbG8=":               "line 3: settings.logo: must be a PNG",
		"  refusal_minute: 6":            `did you mean "refusal_minutes"?`,
		"accounts: [{name: a, plan: b}]": "line 3: accounts[0].plan: there is no plan",
	} {
		refused := q.API("POST /config/apply", "settings:\n  product_name: Acme\n"+rest)
		assert.Contains(t, refused.Expect(http.StatusUnprocessableEntity).Detail(), want)
	}
	assert.Equal(t, before, q.API("GET /config", "").Body)
}
