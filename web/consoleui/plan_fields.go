package consoleui

import (
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// CountsUnit is the option of the "counts" field that makes a rule count the unit in the "unit" field.
const CountsUnit = "unit"

var (
	nameField        = ui.Field{Name: "name", Label: "Name", Placeholder: "free", Help: "Letters, digits, dots and dashes. It cannot be changed later."}
	descriptionField = ui.Field{Name: "description", Label: "Description", Kind: ui.Textarea, Optional: true, Help: "Customers see it in the portal."}

	planOptions = []ui.Field{
		{Name: "max_keys", Label: "Keys per account", Placeholder: "10"},
		{Name: "upgrade_url", Label: "Upgrade link", Optional: true, Help: "The portal sends customers here instead of asking for your approval. It may contain {account} and {external_id}."},
		{Name: "listed", Label: "Offer it in the portal", Kind: ui.Checkbox},
		{Name: "anonymous", Label: "Apply it to requests without a key", Kind: ui.Checkbox},
		{Name: "default", Label: "Create an account on it for each new external ID or JWT", Kind: ui.Checkbox},
		{Name: "signup", Label: "Let anyone sign up for it in the portal, if the server sends mail", Kind: ui.Checkbox},
	}

	limitField       = ui.Field{Name: "limit", Label: "Limit"}
	countsField      = ui.Field{Name: "counts", Label: "What it counts", Kind: ui.Select}
	unitField        = ui.Field{Name: "unit", Label: "Unit", Placeholder: "unit’s name"}
	windowField      = ui.Field{Name: "window", Label: "Window", Placeholder: "5 minutes"}
	quotaPeriodField = ui.Field{Name: "window", Label: "Period", Kind: ui.Select, Options: []ui.Option{{Value: "month", Label: "month"}, {Value: "day", Label: "day"}}}
	perField         = ui.Field{Name: "per", Label: "For each", Kind: ui.Select, Options: []ui.Option{
		{Value: "key", Label: "key"}, {Value: "account", Label: "account"}, {Value: "user", Label: "user"}, {Value: "ip", Label: "IP address"},
	}}

	ruleNameField = ui.Field{Name: "name", Label: "Name", Optional: true, Help: "Customers see it. If you leave it empty, a name such as per-minute is generated."}
	routesField   = ui.Field{Name: "routes", Label: "Routes", Kind: ui.Textarea, Optional: true, Placeholder: "POST /links", Help: "One per line, such as /users/{id}, /login.{format} or GET /search/*. Empty covers all."}
	includedField = ui.Field{Name: "included", Label: "Included", Optional: true, Help: "Usage beyond this is overage, up to the limit. Leave the limit empty for no cap."}

	labelOptions = []ui.Field{
		{Name: "when", Label: "Only when", Kind: ui.Textarea, Optional: true, Placeholder: "model = large, huge", Help: "The labels that it covers, one per line. Put a value in double quotes if it has a comma, colon or equals sign."},
		{Name: "by", Label: "Count by label", Optional: true, Placeholder: "model", Help: "Each of its values has a counter of its own."},
		{Name: "limits", Label: "Limits by value", Kind: ui.Textarea, Optional: true, Placeholder: "large = 100", Help: "One value per line. Any other gets the rule's limit."},
	}

	prepaidField = ui.Field{Name: "prepaid", Label: "Prepaid", Kind: ui.Checkbox, Help: "Each request draws its price from the account's balance, and gets a 429 if the balance cannot cover it."}

	algorithmField = ui.Field{Name: "algorithm", Label: "Algorithm", Options: []ui.Option{
		{Value: "", Label: "Sliding window", Help: "Smooth and cheap: right for most limits."},
		{Value: "fixed_window", Label: "Fixed window", Help: "Resets on the clock. Twice the limit can pass around a reset."},
		{Value: "sliding_log", Label: "Sliding log", Help: "Exact over any stretch of time, for limits up to 10,000."},
		{Value: "token_bucket", Label: "Token bucket", Help: "Allows a burst, then refills at a steady rate."},
		{Value: "leaky_bucket", Label: "Leaky bucket", Help: "Delays requests to space them evenly."},
		{Value: "concurrency", Label: "Concurrency", Help: "Caps the requests in progress. Your servers report when each ends."},
	}}

	algorithmOptions = []ui.Field{
		{Name: "burst", Label: "Burst", Optional: true, Help: "How many may come at once. By default, the limit."},
		{Name: "max_delay", Label: "Longest delay", Optional: true, Placeholder: "1s", Help: "A request that would wait longer is rate limited."},
	}

	modeField = ui.Field{Name: "mode", Label: "Mode", Options: []ui.Option{
		{Value: "enforce", Label: "Enforce", Help: "Requests over the limit get a 429."},
		{Value: "shadow", Label: "Shadow", Help: "Only shows you who would be rate limited. Customers never see it."},
	}}
	consistencyField = ui.Field{Name: "consistency", Label: "Consistency", Options: []ui.Option{
		{Value: "exact", Label: "Exact", Help: "Every request is counted in Redis."},
		{Value: "synced", Label: "Synced", Help: "No round trip: instances compare counts within a second, so a burst can overshoot."},
		{Value: "divided", Label: "Divided", Help: "No Redis: each instance takes an equal share, so uneven traffic is limited early."},
	}}
	onFailureField = ui.Field{Name: "on_failure", Label: "If Redis fails", Options: []ui.Option{
		{Value: "open", Label: "Allow requests", Help: "The rule limits nothing until Redis is back."},
		{Value: "closed", Label: "Reject requests", Help: "Every request that it covers gets a 503, whatever other rules say."},
		{Value: "local", Label: "Count locally", Help: "Each instance enforces an equal share of the limit, from zero."},
	}}

	costRouteField = ui.Field{Name: "route", Label: "Route", Placeholder: "POST /links"}
	costField      = ui.Field{Name: "cost", Label: "Points"}
)

func priceFields(currency model.Currency) []ui.Field {
	return []ui.Field{
		{Name: "each", Label: "Each request, in " + string(currency)},
		{Name: "per_million", Label: "Per million units", Kind: ui.Textarea, Help: "One unit per line, such as input_tokens = " + currency.Format(3_000_000) + "."},
		{Name: "when", Label: "When", Kind: ui.Textarea, Optional: true, Placeholder: "model = large, huge", Help: "The labels that it matches, one per line."},
		{Name: "route", Label: "Route", Optional: true, Placeholder: "POST /images", Help: "With no labels and no route, it matches every request."},
	}
}

// listItemField returns the field with its name prefixed for one item of a list, as in rules[0].limit.
func listItemField(list string, index int, field ui.Field) ui.Field {
	field.Name = model.ItemPath(list, index) + "." + field.Name
	return field
}

func listItemFields(list string, index int, fields []ui.Field) []ui.Field {
	prefixed := make([]ui.Field, len(fields))
	for i, field := range fields {
		prefixed[i] = listItemField(list, index, field)
	}
	return prefixed
}
