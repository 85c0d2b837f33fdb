package harness

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BillingLine is a line of the bill, as a client of the API reads it.
type BillingLine struct {
	Account, Plan string
	Start, End    time.Time
	Totals
	Units                  map[string]int64
	Quotas                 []QuotaTotal
	Plans                  []PlanSpan
	Exact                  bool
	InexactReason          string `json:"inexact_reason"`
	Unconfirmed, Uncertain int64
}

// QuotaTotal is a monthly quota on a line of the bill.
type QuotaTotal struct {
	Rule        string
	Limit, Used int64
}

// PlanSpan is the time that an account spent on one plan.
type PlanSpan struct {
	Plan     string
	From, To time.Time
}

// Bill exports the lines of a period, such as "current". An export first stores what its own
// instance has counted, and folds what the others have stored.
func (i *Instance) Bill(tb testing.TB, period string) []BillingLine {
	tb.Helper()
	return Decode[struct{ Items []BillingLine }](tb, i.Admin(tb, http.MethodGet, "/billing?period="+period, "")).Items
}

// BillingLine returns an account's line of [Instance.Bill].
func (i *Instance) BillingLine(tb testing.TB, account, period string) BillingLine {
	tb.Helper()
	lines := i.Bill(tb, period)
	index := slices.IndexFunc(lines, func(line BillingLine) bool { return line.Account == account })
	require.GreaterOrEqual(tb, index, 0, "the %s bill has no line for %s", period, account)
	return lines[index]
}
