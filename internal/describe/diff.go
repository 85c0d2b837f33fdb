package describe

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Audited lists the types whose changes appear in the audit log.
type Audited interface {
	model.Plan | model.Account | model.Key | model.Operator | model.Token | model.Webhook | model.PortalSettings | model.AlertSettings
}

// Compare reports whether two normalized values differ, and describes how. It compares
// the values themselves, because their descriptions may round or leave out a field.
func Compare[T Audited](before, after *T) (fields []model.FieldChange, changed bool) {
	if reflect.DeepEqual(before, after) {
		return nil, false
	}
	return Diff(before, after), true
}

// Diff returns the fields that differ. For a creation before is nil, and for a deletion after is nil.
func Diff[T Audited](before, after *T) (changes []model.FieldChange) {
	oldFields, newFields := auditFields(before), auditFields(after)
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

func auditFields[T Audited](value *T) []auditField {
	if value == nil {
		return nil
	}
	switch v := any(value).(type) {
	case *model.Plan:
		return planFields(v)
	case *model.Account:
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
			{"overrides", join(v.Overrides, "; ", model.Override.String)},
		}
	case *model.Key:
		return []auditField{
			{"name", v.Name},
			{"hint", v.Hint},
			{"budget", model.FormatOptionalAmount(v.Budget)},
			{"expires_at", optionalTime(v.ExpiresAt)},
			{"overlap_ends_at", optionalTime(v.OverlapEndsAt)},
			{"older_secrets", join(v.OlderSecrets, "; ", func(s model.OldSecret) string { return "until " + optionalTime(s.ExpiresAt) })},
		}
	case *model.Operator:
		return []auditField{{"role", string(v.Role)}}
	case *model.Token:
		return []auditField{{"role", string(v.Role)}, {"hint", v.Hint}}
	case *model.Webhook:
		// The URL may hold a credential and viewers read the audit log, so it is hashed.
		return []auditField{{"host", v.Host()}, {"url_sha256", model.HashOf(v.URL).String()[:8]}, {"disabled", Flag(v.Disabled)}}
	case *model.PortalSettings:
		return []auditField{{"product_name", v.ProductName}, {"logo", v.LogoHash[:min(len(v.LogoHash), 8)]}}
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
		{"listed", Flag(p.Listed)},
		{"upgrade_url", p.UpgradeURL},
		{"max_keys", model.FormatOptionalAmount(p.MaxKeys)},
	}
	for _, rule := range p.Rules {
		fields = append(fields, auditField{"rule " + rule.Name, RuleWithDetails(p, &rule)})
	}
	return append(fields,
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
