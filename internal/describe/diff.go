package describe

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Audited lists the types whose changes appear in the audit log, and can be described by themselves.
type Audited interface {
	model.Plan | model.Operator | model.Token | model.Webhook | model.Network |
		model.PortalSettings | model.AlertSettings | model.AccessSettings
}

// AuditedWithMoney lists the further types, whose amounts need a [Money] to be written.
type AuditedWithMoney interface {
	model.Account | model.Key
}

// Money says which amounts of accounts and keys are money, and in what currency.
type Money struct {
	Currency model.Currency
	// Plans are keyed by their folded names.
	Plans map[string]model.PlanVersion
}

func (m Money) format(amount *int64) string {
	if amount == nil {
		return ""
	}
	return m.Currency.Format(*amount)
}

// Compare reports whether two normalized values differ, and describes how. It compares
// the values themselves, because their descriptions may round or leave out a field.
func Compare[T Audited](before, after *T) (fields []model.FieldChange, changed bool) {
	return CompareWithMoney(Money{}, before, after)
}

// CompareWithMoney is [Compare] for any audited type.
func CompareWithMoney[T Audited | AuditedWithMoney](money Money, before, after *T) (fields []model.FieldChange, changed bool) {
	if reflect.DeepEqual(before, after) {
		return nil, false
	}
	return DiffWithMoney(money, before, after), true
}

// Diff returns the fields that differ. For a creation before is nil, and for a deletion after is nil.
func Diff[T Audited](before, after *T) []model.FieldChange {
	return DiffWithMoney(Money{}, before, after)
}

// DiffWithMoney is [Diff] for any audited type.
func DiffWithMoney[T Audited | AuditedWithMoney](money Money, before, after *T) (changes []model.FieldChange) {
	oldFields, newFields := auditFields(money, before), auditFields(money, after)
	for _, field := range newFields {
		if old, _ := valueOf(oldFields, field.name); old != field.value {
			changes = append(changes, model.FieldChange{Field: field.name, From: old, To: field.value})
		}
	}
	for _, field := range oldFields {
		if _, kept := valueOf(newFields, field.name); !kept && field.value != "" {
			changes = append(changes, model.FieldChange{Field: field.name, From: field.value})
		}
	}
	return changes
}

// auditField is one field of a stored value, as text.
type auditField struct {
	name, value string
}

func valueOf(fields []auditField, name string) (value string, found bool) {
	if i := slices.IndexFunc(fields, func(f auditField) bool { return f.name == name }); i >= 0 {
		return fields[i].value, true
	}
	return "", false
}

func auditFields[T Audited | AuditedWithMoney](money Money, value *T) []auditField {
	if value == nil {
		return nil
	}
	switch v := any(value).(type) {
	case *model.Plan:
		return planFields(v)
	case *model.Account:
		plan := money.Plans[model.Fold(v.Plan)].Plan
		return []auditField{
			{"name", v.Name},
			{"display_name", v.DisplayName},
			{"external_id", v.ExternalID},
			{"emails", strings.Join(v.Emails, ", ")},
			{"metadata", strings.Join(v.Metadata.Lines(), "; ")},
			{"plan", v.Plan},
			{"next_plan", v.NextPlan.String()},
			{"time_zone", v.TimeZone},
			{"billing_anchor", string(v.BillingAnchor)},
			{"suspended", Flag(v.Suspended)},
			{"overrides", join(v.Overrides, "; ", func(o model.Override) string { return o.Format(&plan) })},
			{"low_balance", money.format(v.LowBalance)},
		}
	case *model.Key:
		return []auditField{
			{"name", v.Name},
			{"hint", v.Hint},
			{"budget", model.FormatOptionalAmount(v.Budget)},
			{"spend_budget", money.format(v.SpendBudget)},
			{"labels", v.Labels.String()},
			{"paused", Flag(v.Paused)},
			{"routes", strings.Join(v.Routes, ", ")},
			{"networks", strings.Join(v.Networks, ", ")},
			{"origins", strings.Join(v.Origins, ", ")},
			{"expires_at", optionalTime(v.ExpiresAt)},
			{"overlap_ends_at", optionalTime(v.OverlapEndsAt)},
			{"older_secrets", join(v.OlderSecrets, "; ", func(s model.OldSecret) string { return "until " + optionalTime(s.ExpiresAt) })},
		}
	case *model.Operator:
		return []auditField{{"role", string(v.Role)}, {"role_from_group", Flag(v.RoleFromGroup)}}
	case *model.Token:
		return []auditField{{"role", string(v.Role)}, {"hint", v.Hint}, {"expires_at", optionalTime(v.ExpiresAt)}}
	case *model.Webhook:
		// The URL may hold a credential and viewers read the audit log, so it is hashed.
		return []auditField{{"host", v.Host()}, {"url_sha256", model.HashOf(v.URL).String()[:8]}, {"disabled", Flag(v.Disabled)}}
	case *model.Network:
		return []auditField{{"action", string(v.Action)}, {"expires_at", optionalTime(v.ExpiresAt)}, {"note", v.Note}}
	case *model.AccessSettings:
		return []auditField{{"key_sources", strings.Join(v.KeySources, ", ")}, {"cors_origins", strings.Join(v.CORSOrigins, ", ")}}
	case *model.PortalSettings:
		return []auditField{
			{"product_name", v.ProductName}, {"logo", v.LogoHash[:min(len(v.LogoHash), 8)]}, {"terms_url", v.TermsURL}, {"api_url", v.APIURL},
		}
	case *model.AlertSettings:
		return []auditField{
			{"quota_thresholds", Thresholds(v.QuotaThresholds)},
			{"refusal_percent", model.FormatAmount(v.RefusalPercent)},
			{"refusal_minutes", model.FormatAmount(v.RefusalMinutes)},
		}
	}
	panic("describe: auditFields has no case for " + reflect.TypeFor[T]().String())
}

func planFields(p *model.Plan) []auditField {
	fields := []auditField{
		{"name", p.Name},
		{"description", p.Description},
		{"anonymous", Flag(p.Anonymous)},
		{"default", Flag(p.Default)},
		{"signup", Flag(p.SignUp)},
		{"listed", Flag(p.Listed)},
		{"upgrade_url", p.UpgradeURL},
		{"max_keys", model.FormatOptionalAmount(p.MaxKeys)},
		{"prepaid", Flag(p.Prepaid)},
	}
	for _, price := range p.Prices {
		fields = append(fields, auditField{"price " + PriceScope(&price), Price(p.Currency, &price)})
	}
	for _, rule := range p.Rules {
		fields = append(fields, auditField{"rule " + rule.Name, RuleWithDetails(p, &rule)})
	}
	return append(fields,
		auditField{"prices", join(p.Prices, "; ", func(price model.Price) string { return PriceScope(&price) })},
		auditField{"rules", join(p.Rules, ", ", func(r model.Rule) string { return r.Name })},
		auditField{"costs", join(p.Costs, "; ", func(c model.Cost) string { return c.Route + " costs " + strconv.FormatInt(c.Cost, 10) })})
}

// Thresholds is the inverse of [model.ParseThresholds].
func Thresholds(percentages []int64) string {
	return join(percentages, ", ", model.FormatAmount)
}

// Flag returns "yes" for true. For false it returns "", like any other unset field.
func Flag(set bool) string {
	if set {
		return "yes"
	}
	return ""
}

func optionalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return string(model.DateTimeOf(t))
}

func join[T any](items []T, separator string, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}
