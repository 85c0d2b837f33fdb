package configfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

type withMaps struct {
	Notes  map[string]string   `json:"notes,omitempty" maxItems:"4"`
	Limits map[string]int64    `json:"limits,omitempty"`
	Lists  map[string][]string `json:"lists,omitempty"`
}

func TestMapsKeepTheirKeysAsWritten(t *testing.T) {
	got, _, err := configfile.Decode[withMaps]([]byte(`
notes: {<<: {crmId: merged, tier: gold}, crmId: 007, Crm-Id: no, "null": ""}
limits: {gpt-4.1: "10,000", 2024: 5}
lists: {one: a, two: [a, b]}`))
	require.NoError(t, err)
	assert.Equal(t, withMaps{
		Notes:  map[string]string{"crmId": "007", "Crm-Id": "no", "null": "", "tier": "gold"},
		Limits: map[string]int64{"gpt-4.1": 10_000, "2024": 5},
		Lists:  map[string][]string{"one": {"a"}, "two": {"a", "b"}},
	}, got)
}

func TestErrorsInMaps(t *testing.T) {
	for text, want := range map[string]string{
		"notes:\n  crm: a\n  crm: b":                 "line 3: notes.crm: is also set on line 2",
		"notes:\n  crm: [a]":                         "line 2: notes.crm: must be a single value",
		"notes: [a]":                                 "line 1: notes: must have pairs",
		"notes: {crm:a}":                             `notes: "crm:a" has no value`,
		"notes: {[a]: b}":                            "notes: each pair needs a name",
		"notes: {" + numbered(5, "kN: v,") + "}":     "notes: at most 4 items are allowed",
		"limits: {" + numbered(1001, "kN: 1,") + "}": "limits: has over 1,000 items",
		"limits: {large: 10,000}":                    "limits: a comma inside braces ends the value",
		"limits:\n  small: 1\n  gpt-4.1: many":       "line 3: limits.gpt-4.1: ",
	} {
		_, _, err := configfile.Decode[withMaps]([]byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestLocateFindsTheKeysOfMaps(t *testing.T) {
	_, source, err := configfile.Decode[withMaps]([]byte("lists:\n  gpt-4: a\n  GPT-4: a\n  gpt-4.1:\n  - a\n  - b"))
	require.NoError(t, err)
	for field, line := range map[string]int{"lists.gpt-4": 2, "lists.GPT-4": 3, "lists.gpt-4.1[1]": 6} {
		assert.Equal(t, model.Problems{{Field: field, Line: line}}, source.Locate(model.Invalid(field, "")))
	}
}
