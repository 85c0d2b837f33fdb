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
	// expandedParam names the ranking that shows all its rows, and tableParam opens the chart's table. This
	// state is in the URL so that it survives live updates, and so that those omit the hidden rows.
	expandedParam = "all"
	tableParam    = "table"
)

var filterParams = []string{string(model.ByAccount), string(model.ByKey), string(model.ByEndpoint), string(model.ByRule), labelParam}

// ExploreParams reads the explorer's metric and filters from a URL.
func ExploreParams(u *url.URL) report.ExploreParams {
	query := u.Query()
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

// withFilters returns a URL with the given filters in place of its own.
func withFilters(u *url.URL, filters []usageFilter) *url.URL {
	query := u.Query()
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
	return &url.URL{Path: u.Path, RawQuery: query.Encode()}
}

// filtersWithout drops one dimension's filter. Dropping the account also drops the key, whose name is unique only within it.
func (e *explorer) filtersWithout(by model.Dimension) []usageFilter {
	return slices.DeleteFunc(e.filters(), func(f usageFilter) bool { return f.by == by || (by == model.ByAccount && f.by == model.ByKey) })
}

func (e *explorer) isFilteredBy(by model.Dimension) bool {
	return slices.ContainsFunc(e.filters(), func(f usageFilter) bool { return f.by == by })
}

func (e *explorer) removeFilterURL(by model.Dimension) string {
	return withFilters(e.URL, e.filtersWithout(by)).RequestURI()
}

// filterURL returns the URL that narrows the explorer to a group, or "" if no filter can select the group.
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

// csvURL passes the range as its start and end. A preset would cover other times, because a download does not
// round it to hours or days as a page does.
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

func (e *explorer) total(metric model.Metric) int64 {
	return metric.Of(e.History.Tally, e.History.Units)
}

func (e *explorer) formatCount(metric model.Metric, tally model.Tally, units model.Units) string {
	if e.isMoney(metric) {
		return Money(e.SpendCurrency, metric.Of(tally, units))
	}
	return Number(metric.Of(tally, units))
}

// isRate reports whether a metric's total and chart are a share of the requests. Under a rule's filter
// the share would always be 100%, so counts are shown instead.
func (e *explorer) isRate(metric model.Metric) bool {
	return metric == model.MetricRefused && !e.HasOnlyRefusals()
}

// metricName is like countName, but for the totals and the chart, which show 429s as a rate.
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
