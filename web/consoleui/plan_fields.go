package consoleui

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/ui"
)

// CountsUnit is the option of the "counts" field that makes a rule count the unit in the "unit" field.
const CountsUnit = "unit"

var (
	nameField        = ui.Field{Name: "name", Label: "Name", Placeholder: "free", Help: "Letters, digits, dots and dashes. It cannot be changed later."}
	descriptionField = ui.Field{Name: "description", Label: "Description", Kind: ui.Textarea, Optional: true, Help: "Customers see it in the portal."}

	planOptions = []ui.Field{
		{Name: "max_keys", Label: "Keys that a customer may hold", Placeholder: "10"},
		{Name: "upgrade_url", Label: "Upgrade link", Optional: true, Help: "The portal sends customers here instead of filing a request. It may hold {account} and {external_id}."},
		{Name: "listed", Label: "Offer it in the portal", Kind: ui.Checkbox},
		{Name: "anonymous", Label: "Apply it to requests without a key", Kind: ui.Checkbox},
		{Name: "default", Label: "Create an account on it for each new external ID or JWT", Kind: ui.Checkbox},
	}

	ruleFields = []ui.Field{
		{Name: "limit", Label: "Limit", Placeholder: "100"},
		{Name: "window", Label: "Window", Placeholder: "minute, 5 min, day…"},
		{Name: "per", Label: "For each", Kind: ui.Select, Options: []ui.Option{
			{Value: "key", Label: "Key"}, {Value: "account", Label: "Account"}, {Value: "user", Label: "User"}, {Value: "ip", Label: "IP address"},
		}},
		{Name: "name", Label: "Name"},
	}

	ruleOptions = []ui.Field{
		{Name: "routes", Label: "Routes", Kind: ui.Textarea, Optional: true, Placeholder: "POST /links", Help: "One a line, such as /users/{id}, /login.{format} or GET /search/*. Empty covers all."},
		{Name: "counts", Label: "Counts", Kind: ui.Select, Help: "A request costs 1 unless a route cost says otherwise.", Options: []ui.Option{
			{Value: "cost", Label: "The cost of requests"},
			{Value: "requests", Label: "Requests, whatever they cost"},
			{Value: CountsUnit, Label: "A unit, such as tokens"},
			{Value: limiter.UnitSpend, Label: "Money spent, at the plan's prices"},
		}},
		{Name: "unit", Label: "Unit", Placeholder: "tokens", Help: "Your servers send the amount with each check."},
	}

	labelOptions = []ui.Field{
		{Name: "when", Label: "Only when", Kind: ui.Textarea, Optional: true, Placeholder: "model = large, huge", Help: "The labels that it covers, one a line. Put a value in double quotes if it has a comma, colon or equals sign."},
		{Name: "by", Label: "Count by label", Optional: true, Placeholder: "model", Help: "Each of its values has a counter of its own."},
		{Name: "limits", Label: "Limits by value", Kind: ui.Textarea, Optional: true, Placeholder: "large = 100", Help: "One value a line. Any other gets the rule's limit."},
		{Name: "included", Label: "Included", Optional: true, Help: "For a quota. Usage beyond this is overage, up to the limit. Leave the limit empty for no cap."},
	}

	prepaidField = ui.Field{Name: "prepaid", Label: "Prepaid", Kind: ui.Checkbox, Help: "Each request draws its price from the account's balance, and is refused if the balance cannot cover it."}

	algorithmField = ui.Field{Name: "algorithm", Label: "Algorithm", Options: []ui.Option{
		{Value: "", Label: "Sliding window", Help: "Smooth and cheap: right for most limits. A day or month resets with the calendar."},
		{Value: "fixed_window", Label: "Fixed window", Help: "Resets on the clock. Twice the limit can pass around a reset."},
		{Value: "sliding_log", Label: "Sliding log", Help: "Exact over any stretch of time, for limits up to 10,000."},
		{Value: "token_bucket", Label: "Token bucket", Help: "Allows a burst, then refills at a steady rate."},
		{Value: "leaky_bucket", Label: "Leaky bucket", Help: "Delays requests to space them evenly."},
		{Value: "concurrency", Label: "Concurrency", Help: "Caps the requests in progress. Your servers report when each ends."},
	}}

	algorithmOptions = []ui.Field{
		{Name: "burst", Label: "Burst", Optional: true, Help: "How many may come at once. By default, the limit."},
		{Name: "max_delay", Label: "Longest delay", Optional: true, Placeholder: "1s", Help: "A request that would wait longer is refused."},
	}

	enforcementFields = []ui.Field{
		{Name: "mode", Label: "Mode", Options: []ui.Option{
			{Value: "enforce", Label: "Enforce", Help: "Requests over the limit are refused."},
			{Value: "shadow", Label: "Shadow", Help: "Refuses nothing, and shows you whom it would. Customers never see it."},
		}},
		{Name: "consistency", Label: "Counting", Options: []ui.Option{
			{Value: "exact", Label: "Exact", Help: "Every check asks Redis. A daily or monthly quota needs this."},
			{Value: "synced", Label: "Synced", Help: "No round trip: instances compare counts within a second, so a burst can overshoot."},
			{Value: "divided", Label: "Divided", Help: "No Redis: each instance takes an equal share, so uneven traffic is refused early."},
		}},
		{Name: "on_failure", Label: "If Redis fails", Options: []ui.Option{
			{Value: "open", Label: "Allow requests", Help: "The rule refuses nothing until Redis is back."},
			{Value: "closed", Label: "Refuse requests", Help: "Every request that it covers gets a 503, whatever other rules say."},
			{Value: "local", Label: "Count locally", Help: "Each instance enforces an equal share of the limit, from zero."},
		}},
	}

	costFields = []ui.Field{{Name: "route", Label: "Route", Placeholder: "POST /links"}, {Name: "cost", Label: "Cost"}}
)

func priceFields(currency model.Currency) []ui.Field {
	return []ui.Field{
		{Name: "when", Label: "When", Kind: ui.Textarea},
		{Name: "route", Label: "Route"},
		{Name: "each", Label: "Each request, in " + string(currency)},
		{Name: "per_million", Label: "Per million units", Kind: ui.Textarea},
	}
}

var itemFieldPattern = regexp.MustCompile(`^(rule|cost|price)s\[(\d+)\](\.\w+)?$`)

// planFieldLabel returns a field's label for the error summary, such as "Rule 2, limit".
func planFieldLabel(name string) string {
	item := itemFieldPattern.FindStringSubmatch(name)
	if item == nil {
		if name == "rules" || name == "costs" || name == "prices" {
			return ""
		}
		return strings.TrimSuffix(ui.Capitalize(strings.ReplaceAll(name, "_", " ")), ".")
	}
	index, _ := strconv.Atoi(item[2])
	return fmt.Sprintf("%s%s %d%s", strings.ToUpper(item[1][:1]), item[1][1:], index+1, strings.NewReplacer(".", ", ", "_", " ").Replace(item[3]))
}

// warningText names the warning's field, unless the message names its rule itself.
func warningText(warning model.InputWarning) string {
	if strings.HasSuffix(warning.Field, ".window") {
		return warning.Message
	}
	return cmp.Or(planFieldLabel(warning.Field), "Prices") + ": " + warning.Message
}

// listItemField returns the field with its name prefixed for one item of a list, as in rules[0].limit.
func listItemField(list string, index int, field ui.Field) ui.Field {
	field.Name = model.ItemPath(list, index) + "." + field.Name
	return field
}
