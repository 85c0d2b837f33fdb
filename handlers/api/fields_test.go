package api_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// storedType describes how to change each field of a stored type in isolation.
type storedType struct {
	value reflect.Type
	// route writes a value, which the same path reads back.
	route string
	// edits has two bodies for each field, which differ only in that field.
	edits map[string]edit
	// fixed lists the fields that no body sets.
	fixed []string
}

type edit struct{ before, after string }

// set returns an edit of one JSON field. The template holds the object's other fields.
func set(template, field, before, after string) edit {
	with := func(value string) string { return strings.Replace(template, "…", `"`+field+`": `+value, 1) }
	return edit{with(before), with(after)}
}

const (
	alone      = `{…}`
	inRule     = `{"rules": [{"name": "r", "limit": 5, "window": "1m", …}]}`
	inPrice    = `{"prices": [{…}]}`
	inOverride = `{"overrides": [{"rule": "monthly", "extra": 5, …}]}`
)

var storedTypes = []storedType{
	{
		value: reflect.TypeFor[model.Plan](), route: "PUT /plans/edited",
		edits: map[string]edit{
			"Name":              set(alone, "name", `"edited"`, `"Edited"`),
			"Description":       set(alone, "description", `"a"`, `"b"`),
			"Anonymous":         set(alone, "anonymous", "false", "true"),
			"Default":           set(alone, "default", "false", "true"),
			"SignUp":            set(alone, "signup", "false", "true"),
			"Listed":            set(alone, "listed", "false", "true"),
			"UpgradeURL":        set(alone, "upgrade_url", `"https://example.com/a"`, `"https://example.com/b"`),
			"MaxKeys":           set(alone, "max_keys", "1", "2"),
			"Rules.Name":        set(`{"rules": [{"limit": 5, "window": "1m", …}]}`, "name", `"r"`, `"R"`),
			"Rules.Limit":       set(`{"rules": [{"name": "r", "window": "1m", …}]}`, "limit", "5", "6"),
			"Rules.Window":      set(`{"rules": [{"name": "r", "limit": 5, "per": "key", "algorithm": "fixed_window", …}]}`, "window", `"1d"`, `"day"`),
			"Rules.Algorithm":   set(inRule, "algorithm", `"fixed_window"`, `"sliding_log"`),
			"Rules.Burst":       set(`{"rules": [{"name": "r", "limit": 5, "window": "1m", "algorithm": "token_bucket", …}]}`, "burst", "5", "6"),
			"Rules.MaxDelay":    set(`{"rules": [{"name": "r", "limit": 5, "window": "1m", "algorithm": "leaky_bucket", …}]}`, "max_delay", `"1s"`, `"1001ms"`),
			"Rules.Per":         set(inRule, "per", `"key"`, `"user"`),
			"Rules.Routes":      set(inRule, "routes", `["/a", "/b"]`, `["/b", "/a"]`),
			"Rules.Counts":      set(inRule, "counts", `"cost"`, `"requests"`),
			"Rules.Mode":        set(inRule, "mode", `"enforce"`, `"shadow"`),
			"Rules.OnFailure":   set(inRule, "on_failure", `"open"`, `"local"`),
			"Rules.Consistency": set(inRule, "consistency", `"exact"`, `"synced"`),
			"Rules.When":        set(inRule, "when", `{"model": "large"}`, `{"model": ["large", "x: y"], "region": "eu"}`),
			"Rules.By":          set(inRule, "by", `"model"`, `"project"`),
			"Rules.Limits":      set(`{"rules": [{"name": "r", "limit": 5, "window": "1m", "by": "model", …}]}`, "limits", `{"a": 1}`, `{"a": 1, "B 4.1": 0}`),
			"Rules.Included":    set(`{"rules": [{"name": "r", "limit": 5, "window": "month", …}]}`, "included", "4", "0"),
			"Prepaid":           set(`{"prices": [{"each": 1}], …}`, "prepaid", "false", "true"),
			"Prices.When":       set(inPrice, "when", `{"model": "large"}`, `{"model": "Large"}`),
			"Prices.Route":      set(inPrice, "route", `"/a"`, `"/b"`),
			"Prices.Each":       set(inPrice, "each", "1", "2"),
			"Prices.PerMillion": set(inPrice, "per_million", `{"in": 1}`, `{"in": 1, "out": 1000000000}`),
			"Costs.Route":       set(`{"costs": [{"cost": 2, …}]}`, "route", `"/a"`, `"/b"`),
			"Costs.Cost":        set(`{"costs": [{"route": "/a", …}]}`, "cost", "2", "3"),
		},
		fixed: []string{"Currency"},
	},
	{
		value: reflect.TypeFor[model.Account](), route: "PATCH /accounts/acme",
		edits: map[string]edit{
			"Name":                set(alone, "name", `"acme"`, `"Acme"`),
			"DisplayName":         set(alone, "display_name", `"a"`, `"b"`),
			"Plan":                set(alone, "plan", `"basic"`, `"pro"`),
			"TimeZone":            set(alone, "time_zone", `"UTC"`, `"Europe/Berlin"`),
			"BillingAnchor":       set(alone, "billing_anchor", `"2026-01-15"`, `"2026-02-15"`),
			"ExternalID":          set(alone, "external_id", `"cus_a"`, `" cus_A"`),
			"Emails":              set(alone, "emails", `["a@example.com"]`, `["a@example.com", "b@example.com"]`),
			"Metadata":            set(alone, "metadata", `{"crm": "1"}`, `{"crm": "1", "<<": "", "null": "null", "crmId": "a\nb: c"}`),
			"NextPlan":            set(alone, "next_plan", "null", `{"plan": "pro", "at": "period_end"}`),
			"Suspended":           set(alone, "suspended", "false", "true"),
			"Overrides.Rule":      set(`{"overrides": [{"extra": 5, …}]}`, "rule", `"monthly"`, `"daily"`),
			"LowBalance":          set(alone, "low_balance", "null", `"$0"`),
			"Overrides.Label":     set(`{"overrides": [{"rule": "models", "extra": 5, …}]}`, "label", `"large"`, `"Large"`),
			"Overrides.Limit":     set(`{"overrides": [{"rule": "monthly", …}]}`, "limit", "5", "6"),
			"Overrides.Extra":     set(`{"overrides": [{"rule": "monthly", …}]}`, "extra", "5", "6"),
			"Overrides.ExpiresAt": set(inOverride, "expires_at", `"2027-01-01T00:00:00Z"`, `"2027-01-01T00:00:01Z"`),
			"Overrides.TopUp":     set(inOverride, "top_up", "false", "true"),
		},
		fixed: []string{"ID", "CreatedAt", "Revision", "FormerBoundaries", "MovedFrom", "CreatedBy", "HasCredits", "Overrides.Currency"},
	},
	{
		value: reflect.TypeFor[model.Key](), route: "PATCH /accounts/acme/keys/main",
		edits: map[string]edit{
			"Name":        set(alone, "name", `"main"`, `"Main"`),
			"Paused":      set(alone, "paused", "false", "true"),
			"Routes":      set(alone, "routes", `["GET /a/{b}"]`, `["GET /a/{b}", "/c/*"]`),
			"Networks":    set(alone, "networks", "null", `["192.0.2.1", "2001:DB8::/32"]`),
			"Origins":     set(alone, "origins", `["*"]`, `["HTTPS://*.Example.com:443/"]`),
			"Budget":      set(alone, "budget", "null", "0"),
			"SpendBudget": set(alone, "spend_budget", "null", `"$1,000.50"`),
			"Labels":      set(alone, "labels", `{"project": "a"}`, `{"project": "A"}`),
			"ExpiresAt":   set(alone, "expires_at", `"2027-01-01T00:00:00Z"`, `"2027-01-01T00:00:01Z"`),
		},
		// Rotating and revoking set the secrets and RevokedAt, and always save.
		fixed: []string{
			"ID", "AccountID", "CreatedAt", "Revision", "RevokedAt",
			"Hash", "Hint", "FormerHash", "OverlapEndsAt", "OlderSecrets.Hash", "OlderSecrets.ExpiresAt",
		},
	},
	{
		value: reflect.TypeFor[model.Settings](), route: "PATCH /settings",
		edits: map[string]edit{
			"ProductName":     set(alone, "product_name", `"a"`, `"b"`),
			"LogoHash":        set(alone, "logo", `"R0lGODlhAQ=="`, `"R0lGODlhAg=="`),
			"TermsURL":        set(alone, "terms_url", "null", `"https://example.com/terms"`),
			"APIURL":          set(alone, "api_url", `"https://example.com/a"`, `"https://example.com/b"`),
			"QuotaThresholds": set(alone, "quota_thresholds", "[50]", "[]"),
			"RefusalPercent":  set(alone, "refusal_percent", "10", "0"),
			"RefusalMinutes":  set(alone, "refusal_minutes", "1", "2"),
			"KeySources":      set(alone, "key_sources", `["basic"]`, `["query:api_key", "header:apikey"]`),
			"CORSOrigins":     set(alone, "cors_origins", "[]", `["*"]`),
			"Currency":        set(alone, "currency", `"eur"`, `"USD"`),
			"Endpoints":       set(alone, "endpoints", `["/a", "GET /{b}"]`, `["GET /{b}", "/a"]`),
		},
	},
	{
		value: reflect.TypeFor[model.Webhook](), route: "PATCH /webhooks/desk",
		edits: map[string]edit{
			"URL":      set(alone, "url", `"http://127.0.0.1/a"`, `"http://127.0.0.1/b"`),
			"Disabled": set(alone, "disabled", "false", "true"),
		},
		fixed: []string{"ID", "Name", "CreatedAt"},
	},
	{
		value: reflect.TypeFor[model.Operator](), route: "PATCH /operators/ann@example.com",
		edits: map[string]edit{"Role": set(alone, "role", `"viewer"`, `"admin"`)},
		fixed: []string{"ID", "Email", "PasswordHash", "Joined", "UsesSSO", "RoleFromGroup", "CreatedAt"},
	},
}

// fieldsOf names every field of a type, looking into embedded structs and lists of structs.
func fieldsOf(value reflect.Type, prefix string) (names []string) {
	for field := range value.Fields() {
		switch {
		case field.Anonymous:
			names = append(names, fieldsOf(field.Type, prefix)...)
		case field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct && field.Type != reflect.TypeFor[[]time.Time]():
			names = append(names, fieldsOf(field.Type.Elem(), prefix+field.Name+".")...)
		default:
			names = append(names, prefix+field.Name)
		}
	}
	return names
}

func TestEveryStoredFieldHasAnEdit(t *testing.T) {
	for _, stored := range storedTypes {
		covered := slices.AppendSeq(slices.Clone(stored.fixed), maps.Keys(stored.edits))
		assert.ElementsMatch(t, fieldsOf(stored.value, ""), covered, "add each new field of %s to storedTypes", stored.value)
	}
}

func TestChangingAnyOneFieldIsSavedAndAuditedOnce(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: basic, rules: &rules [{name: monthly, limit: 5, window: month}, {name: daily, limit: 5, window: day}, {name: models, limit: 5, window: day, by: model}]}
  - {name: pro, rules: *rules}
accounts: [{name: acme, plan: basic, keys: [{name: main}]}]`,
		func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
	q.API("POST /webhooks", `{"name": "desk", "url": "http://127.0.0.1"}`).Expect(http.StatusCreated)
	q.API("POST /operators", `{"email": "ann@example.com", "role": "viewer"}`).Expect(http.StatusCreated)

	for _, stored := range slices.Backward(storedTypes) { // The currency can change only before there is money.
		for _, field := range slices.Sorted(maps.Keys(stored.edits)) {
			name, edit := stored.value.Name()+"."+field, stored.edits[field]
			q.API(stored.route, edit.before).Expect(http.StatusOK)
			before, entryBefore := readBack(t, q, stored), latestAuditEntry(q)

			q.API(stored.route, edit.after).Expect(http.StatusOK)
			entry := latestAuditEntry(q)
			assert.NotEqual(t, before, readBack(t, q, stored), "%s is saved", name)
			assert.Equal(t, entryBefore.ID+1, entry.ID, "%s has one audit entry", name)
			assert.NotEmpty(t, entry.Fields, "the audit entry describes %s", name)

			q.API(stored.route, edit.after).Expect(http.StatusOK)
			assert.Empty(t, changesOf(q.Apply(q.API("GET /config", "").Body)), "%s survives an export", name)
			assert.Equal(t, entry, latestAuditEntry(q), "the same %s again is no change", name)
		}
	}
}

// readBack returns the stored value, without what the API adds to it, such as a plan's version.
func readBack(t *testing.T, q *apptest.Instance, stored storedType) string {
	t.Helper()
	_, path, _ := strings.Cut(stored.route, " ")
	if strings.HasPrefix(path, "/operators/") { // operators can only be read as a list
		return q.API("GET /operators", "").Expect(http.StatusOK).Body
	}
	value := reflect.New(stored.value).Interface()
	require.NoError(t, json.Unmarshal([]byte(q.API("GET "+path, "").Expect(http.StatusOK).Body), value))
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func latestAuditEntry(q *apptest.Instance) model.AuditEntry {
	return apptest.Decode[report.List[model.AuditEntry]](q.API("GET /audit?limit=1", "").Expect(http.StatusOK)).Items[0]
}
