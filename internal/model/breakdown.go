package model

import (
	"strings"
	"time"
)

// The names of groups that stand for no single value.
const (
	// Other holds the values beyond a bound.
	Other = "other"
	// Unknown holds the checks that had no value, or whose value was not recorded.
	Unknown = "unknown"
)

// How many names an account keeps each day. A plan's traffic without an account has the same bounds.
const (
	MaxEndpointsPerDay = 200
	// MaxUnitsPerDay does not count spend and the units that are metered for the bill, which are always kept.
	MaxUnitsPerDay      = 16
	MaxLabelNamesPerDay = 16
	// MaxLabelValuesPerDay is for each label.
	MaxLabelValuesPerDay = 100
	// MaxLabelCombinationsPerDay counts the distinct sets of two or more labels.
	MaxLabelCombinationsPerDay = 2000
)

const (
	// TopCallers is how many of the busiest addresses or users are listed, and how many of the most refused.
	TopCallers = 50
	// CallerRetention is how long addresses and users are kept.
	CallerRetention = 7 * 24 * time.Hour
)

// Dimension is what usage is grouped by.
type Dimension string

// The dimensions.
const (
	ByEndpoint Dimension = "endpoint"
	ByKey      Dimension = "key"
	ByRule     Dimension = "rule"
	ByAccount  Dimension = "account"
	ByPlan     Dimension = "plan"
	ByAddress  Dimension = "address"
	ByUser     Dimension = "user"
)

const labelPrefix = "label:"

// ByLabel returns the dimension of a label's values.
func ByLabel(name string) Dimension {
	return Dimension(labelPrefix + name)
}

// Label returns the name of the label that the dimension groups by, or "".
func (d Dimension) Label() string {
	if name, isLabel := strings.CutPrefix(string(d), labelPrefix); isLabel {
		return name
	}
	return ""
}

// IsEstimated reports whether only the largest groups are kept.
func (d Dimension) IsEstimated() bool {
	return d == ByAddress || d == ByUser
}

// UsageFilter narrows usage. An empty field selects everything, and [Unknown] the checks without a value.
type UsageFilter struct {
	Endpoint string
	// Rule selects the checks that it refused. It is compared without case.
	Rule string
	// Labels have distinct names, and select the checks that have all of them.
	Labels []Label
}

// IsEmpty reports whether the filter selects everything.
func (f UsageFilter) IsEmpty() bool {
	return f.Endpoint == "" && f.Rule == "" && len(f.Labels) == 0
}
