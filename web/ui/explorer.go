package ui

import (
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/limiter"
)

// The query parameters of the explorer. Those of its filters are named after their dimensions.
const (
	metricParam = "metric"
	labelParam  = "label"
	// rankedLabelParam names the label whose values are ranked.
	rankedLabelParam = "by"
	// expandedParam names the ranking that shows all its rows, and tableParam opens the chart's table.
	// In the address, that state outlasts a live update, and the updates of a folded page stay small.
	expandedParam = "all"
	tableParam    = "table"
)

var filterParams = []string{string(model.ByAccount), string(model.ByKey), string(model.ByEndpoint), string(model.ByRule), labelParam}

// ExploreParams returns what an address asks of the explorer.
func ExploreParams(address *url.URL) report.ExploreParams {
	query := address.Query()
	return report.ExploreParams{
		KeyName: model.KeyName{Account: query.Get(string(model.ByAccount)), Key: query.Get(string(model.ByKey))},
		BreakdownParams: report.BreakdownParams{
			Endpoint: query.Get(string(model.ByEndpoint)), Rule: query.Get(string(model.ByRule)), Labels: query[labelParam],
		},
		Metric: model.Metric(query.Get(metricParam)), Label: query.Get(rankedLabelParam),
	}
}

// explorer is the view of an exploration.
type explorer struct {
	Layout
	report.Exploration
	csvPath string
}

// usageFilter narrows the explorer to one value of a dimension.
type usageFilter struct {
	by    model.Dimension
	value string
}

func (e *explorer) filters() []usageFilter {
	filters := []usageFilter{
		{model.ByAccount, e.Narrowed.Account}, {model.ByKey, e.Narrowed.Key}, {model.ByEndpoint, e.Filter().Endpoint}, {model.ByRule, e.Filter().Rule},
	}
	for _, label := range e.Filter().Labels {
		filters = append(filters, usageFilter{model.ByLabel(label.Name), label.Value})
	}
	return slices.DeleteFunc(filters, func(f usageFilter) bool { return f.value == "" })
}

// withFilters returns an address with the given filters in place of its own.
func withFilters(address *url.URL, filters []usageFilter) *url.URL {
	query := address.Query()
	for _, name := range filterParams {
		query.Del(name)
	}
	for _, f := range filters {
		if name := f.by.Label(); name != "" {
			query.Add(labelParam, name+":"+f.value)
		} else {
			query.Set(string(f.by), f.value)
		}
	}
	return &url.URL{Path: address.Path, RawQuery: query.Encode()}
}

// filtersWithout also drops the key with its account, since a key's name means nothing alone.
func (e *explorer) filtersWithout(by model.Dimension) []usageFilter {
	return slices.DeleteFunc(e.filters(), func(f usageFilter) bool { return f.by == by || (by == model.ByAccount && f.by == model.ByKey) })
}

func (e *explorer) isFilteredBy(by model.Dimension) bool {
	return slices.ContainsFunc(e.filters(), func(f usageFilter) bool { return f.by == by })
}

func (e *explorer) removeFilterURL(by model.Dimension) string {
	return withFilters(e.URL, e.filtersWithout(by)).RequestURI()
}

// filterURL returns the address that narrows the explorer to a group, or "" if no filter selects that.
func (e *explorer) filterURL(by model.Dimension, group string) string {
	isSubject := by == model.ByAccount || by == model.ByKey
	if by.IsEstimated() || group == model.Other || (isSubject && group == model.Unknown) {
		return ""
	}
	added := []usageFilter{{by, group}}
	if account, key, hasAccount := strings.Cut(group, "/"); by == model.ByKey && hasAccount {
		added = []usageFilter{{model.ByAccount, account}, {model.ByKey, key}}
	}
	return WithQuery(withFilters(e.URL, append(e.filters(), added...)), expandedParam, "")
}

// csvURL gives the range by its ends, since a download's presets are not rounded to hours and days as a page's are.
func (e *explorer) csvURL() string {
	download := withParameter(&url.URL{Path: e.csvPath}, zoneParam, e.URL.Query().Get(zoneParam))
	return withPeriod(withFilters(download, e.filters()), e.Range.Period).RequestURI()
}

func dimensionName(by model.Dimension) string {
	if name := by.Label(); name != "" {
		return describe.Unit(name)
	}
	return string(by)
}

func (e *explorer) isMoney(metric model.Metric) bool {
	return metric.Unit() == limiter.UnitSpend && e.SpendCurrency != ""
}

// countName names what a metric counts, for a heading.
func (e *explorer) countName(metric model.Metric) string {
	switch {
	case metric == model.MetricRequests:
		return "Requests"
	case metric == model.MetricRefused:
		return "Rate limited (429)"
	case metric == model.MetricPoints:
		return "Points used"
	case metric.Unit() == model.Other:
		return "Other units"
	}
	return upperFirst(describe.Unit(metric.Unit()))
}

func (e *explorer) formatCount(metric model.Metric, tally model.Tally, units model.Units) string {
	if e.isMoney(metric) {
		return Money(e.SpendCurrency, metric.Of(tally, units))
	}
	return Number(metric.Of(tally, units))
}

// isRate reports whether a metric's total and chart are a share of the requests. Under a rule's filter, that would be all.
func (e *explorer) isRate(metric model.Metric) bool {
	return metric == model.MetricRefused && !e.HasOnlyRefusals()
}

// metricName and formatMetric are for totals and the chart, which show 429s as a rate.
func (e *explorer) metricName(metric model.Metric) string {
	if e.isRate(metric) {
		return "429 rate"
	}
	return e.countName(metric)
}

func (e *explorer) formatMetric(metric model.Metric, tally model.Tally, units model.Units) string {
	if e.isRate(metric) {
		return Percent(tally.RefusalRate())
	}
	return e.formatCount(metric, tally, units)
}
