package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Breakdown filters a history, and names the dimension to group it by.
type Breakdown struct {
	By model.Dimension
	model.UsageFilter
	// DayZone, if set, is the time zone in which the days of the series start, provided that the stored rows are fine
	// enough.
	DayZone *time.Location
	// charted, if set, is the only metric that the caller charts. The series then omits all other units, which saves
	// reading their finest rows.
	charted model.Metric
}

func (b Breakdown) query(subject Subject, tr timeRange, coarsest postgres.Grain) *postgres.UsageQuery {
	return &postgres.UsageQuery{Scope: subject.scope(), UsageFilter: b.UsageFilter, Spans: tr.spans(coarsest)}
}

// BreakdownParams is a [Breakdown] as a caller typed it. Each label is "NAME:VALUE".
type BreakdownParams struct {
	By, Endpoint, Rule string
	Labels             []string
}

// ParseBreakdown validates a breakdown of a subject's history. The error is [model.Problems].
func ParseBreakdown(subject Subject, params BreakdownParams) (b Breakdown, err error) {
	b.Endpoint, b.Rule = normalizeEndpoint(params.Endpoint), strings.TrimSpace(params.Rule)
	if b.By, err = parseDimension(subject, params.By); err != nil {
		return b, err
	}
	if b.Labels, err = parseLabelFilters(params.Labels); err != nil {
		return b, err
	}
	if b.By.IsEstimated() && !b.IsEmpty() {
		return b, model.Invalid("by", "cannot be "+string(b.By)+" together with endpoint, rule or label, because addresses and users are not kept by those")
	}
	return b, nil
}

func parseDimension(subject Subject, text string) (model.Dimension, error) {
	switch by := model.Dimension(model.Fold(strings.TrimSpace(text))); by {
	case "", model.ByEndpoint, model.ByKey, model.ByRule, model.ByAddress, model.ByUser:
		return by, nil
	case model.ByAccount, model.ByPlan:
		if subject.scope() != (model.Scope{}) {
			return "", model.Invalid("by", "can be "+string(by)+" only for everyone's usage, at /api/v1/usage")
		}
		return by, nil
	}
	if by, isLabel := parseLabelDimension(text); isLabel {
		return by, nil
	}
	return "", model.Invalid("by", "must be endpoint, key, rule, address, user, or label: and a label's name, as in label:model; for everyone's usage, also account or plan")
}

// parseLabelDimension parses "label:NAME".
func parseLabelDimension(text string) (_ model.Dimension, ok bool) {
	kind, name, _ := strings.Cut(model.Fold(text), ":")
	name = strings.TrimSpace(name)
	return model.ByLabel(name), strings.TrimSpace(kind) == "label" && model.IsName(name)
}

// parseLabelFilters skips empty texts, as a form sends them. It keeps the spaces of a value, since values are compared exactly.
func parseLabelFilters(texts []string) (labels []model.Label, _ error) {
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		name, value, _ := strings.Cut(text, ":")
		name = model.Fold(strings.TrimSpace(name))
		switch {
		case !model.IsName(name) || value == "":
			return nil, model.Invalid("label", "must be a label's name, a colon and a value, as in model:large; for the checks without it, model:unknown")
		case slices.ContainsFunc(labels, func(l model.Label) bool { return l.Name == name }):
			return nil, model.Invalid("label", fmt.Sprintf("names %[1]s twice, but a check has one value for it; to compare values, use by=label:%[1]s", name))
		case len(labels) == model.MaxLabels:
			return nil, model.Invalid("label", fmt.Sprintf("can be given at most %d times", model.MaxLabels))
		}
		labels = append(labels, model.Label{Name: name, Value: value})
	}
	return labels, nil
}

// normalizeEndpoint converts an endpoint to the case in which it is stored: upper case for a method, and lower case for
// a name without a path.
func normalizeEndpoint(text string) string {
	method, path, hasPath := strings.Cut(strings.TrimSpace(text), "/")
	if !hasPath {
		return model.Fold(method)
	}
	return strings.TrimSpace(strings.ToUpper(strings.TrimSpace(method)) + " /" + path)
}

// finestGrain returns the finest grain that can answer the breakdown. Rows of minutes have no endpoint, plan or label.
func (b Breakdown) finestGrain() postgres.Grain {
	if b.By == model.ByEndpoint || b.By == model.ByPlan || b.By.Label() != "" || b.Endpoint != "" || len(b.Labels) > 0 {
		return postgres.Hours
	}
	return postgres.Minutes
}
