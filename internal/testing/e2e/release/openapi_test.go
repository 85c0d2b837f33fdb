package release_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestTheAdminAPIIsCompatible(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		released, current := openAPIOf(t, r.binary(t)), openAPIOf(t, harness.Binary())
		assertCompatible(t, r, apiBreaks(t, released, current))
	})
}

func openAPIOf(t *testing.T, binary string) string {
	t.Helper()
	return string(serve(t, binary, harness.NewStores(t)).Admin(t, http.MethodGet, "/openapi.json", ""))
}

// severities lists the checks in which our compatibility promise differs from oasdiff's defaults.
var severities = map[string]checker.Level{
	// Optional mostly means that a field is left out when it is empty, so programs do rely on it.
	checker.ResponseOptionalPropertyRemovedId: checker.ERR,
	checker.OptionalResponseHeaderRemovedId:   checker.ERR,
	// A request that omits a value must keep its meaning.
	checker.RequestParameterDefaultValueChangedId: checker.ERR,
	checker.RequestPropertyDefaultValueChangedId:  checker.ERR,
	// New roles, reasons and types of event are additions.
	checker.ResponsePropertyEnumValueAddedId: checker.INFO,
}

func apiBreaks(t *testing.T, released, current string) (breaks []string) {
	t.Helper()
	parse := func(document string) *load.SpecInfo {
		spec, err := openapi3.NewLoader().LoadFromData([]byte(document))
		require.NoError(t, err)
		return &load.SpecInfo{Spec: spec}
	}
	before, after := parse(released), parse(current)
	for name := range before.Spec.Components.Schemas {
		if after.Spec.Components.Schemas[name] == nil {
			breaks = append(breaks, "the schema "+name+" is gone; if its Go type was renamed, add it to releasedSchemaNames in handlers/api")
		}
	}
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), before, after)
	require.NoError(t, err)
	config := checker.NewConfig(checker.GetAllChecks(), checker.WithSeverityLevels(severities))
	english := checker.NewDefaultLocalizer()
	for _, change := range checker.CheckBackwardCompatibility(config, report, sources) {
		breaks = append(breaks, fmt.Sprintf("%s %s: %s", change.GetOperation(), change.GetPath(), change.GetUncolorizedText(english)))
	}
	return breaks
}

func TestABreakOfTheAdminAPIIsDetected(t *testing.T) {
	t.Parallel()
	released := openAPIOf(t, firstRelease.binary(t))
	for _, change := range []struct{ name, from, to, want string }{
		{"a moved route", `"/overview"`, `"/summary"`, "GET /overview: API path removed"},
		{"a renamed field of a request", `"overlap_seconds"`, `"overlap"`, "removed the request property `overlap_seconds`"},
		{"a renamed optional field of an answer", `"next_offset"`, `"next"`, "removed the optional property `next_offset`"},
		{"a renamed parameter", `"name":"dry_run"`, `"name":"dry"`, "request parameter `dry_run`"},
		{"a newly required field", `"required":["rule"]`, `"required":["rule","expires_at"]`, "`expires_at` became required"},
		{"a renamed schema", `Wish"`, `UpgradeRequest"`, "the schema Wish is gone"},
		{"a new field", `"overlap_seconds":`, `"note":{"type":"string"},"overlap_seconds":`, ""},
	} {
		t.Run(change.name, func(t *testing.T) {
			assertDetected(t, change.want, apiBreaks(t, released, replace(t, released, change.from, change.to)))
		})
	}
}
