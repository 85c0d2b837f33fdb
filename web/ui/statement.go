package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/limiter"
)

// statementParam is the start of the period to show, in Unix seconds. A month would be ambiguous, because two periods can start in it.
const statementParam = "statement"

// Statements are an account's billing periods, newest first.
type Statements struct {
	Layout
	All []report.Statement
}

// StatementURL returns the URL of one statement on an account's billing page.
func StatementURL(billingPage *url.URL, s *report.Statement) string {
	if s.IsRunning {
		return WithQuery(billingPage, statementParam, "")
	}
	return WithQuery(billingPage, statementParam, statementID(s))
}

func statementID(s *report.Statement) string {
	return strconv.FormatInt(s.Start.Unix(), 10)
}

// shown returns the index of the statement that the URL names, or else that of the current one.
func (s Statements) shown() int {
	id := s.URL.Query().Get(statementParam)
	return max(slices.IndexFunc(s.All, func(each report.Statement) bool { return statementID(&each) == id }), 0)
}

func (s Statements) title() string {
	switch s.shown() {
	case 0:
		return "Current billing period"
	case 1:
		return "Previous billing period"
	}
	return "Earlier billing period"
}

// statementZone is the zone that the account had in the period.
func statementZone(s *report.Statement) *time.Location {
	zone, _ := model.LoadZone(s.TimeZone)
	return cmp.Or(zone, time.UTC)
}

// StatementDates returns a period's start and end, in its own zone.
func StatementDates(s *report.Statement) string {
	return formatBillingPeriod(s.Period, statementZone(s))
}

func uncertainRequests(s *report.Statement) int64 {
	return s.Uncertain + s.UncertainRefusals
}

// countedUnits returns the names of a statement's units, without the one that is shown as money.
func countedUnits(s *report.Statement) (names []string) {
	for name := range s.Units {
		if name != limiter.UnitSpend || s.Spend == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// limitScope says whom a quota's limit is for, unless that is the whole account.
func limitScope(q *report.StatementQuota) string {
	switch {
	case q.Per == limiter.PerKey && q.By != "":
		return "per key and " + describe.Unit(q.By)
	case q.Per == limiter.PerKey:
		return "per key"
	case q.By != "":
		return "per " + describe.Unit(q.By)
	}
	return ""
}

func hasIncluded(s *report.Statement) bool {
	return slices.ContainsFunc(s.Quotas, func(q report.StatementQuota) bool { return q.Included != nil })
}

// finality says whether a statement can still change.
func finality(s *report.Statement) string {
	finalAt := formatPeriodBound(s.End.Add(model.FinalAfter), statementZone(s))
	switch {
	case s.Final:
		return "This statement is final, and will not change."
	case s.IsRunning:
		return "These are the figures so far. The statement becomes final on " + finalAt + "."
	case s.InexactReason == model.StoreUnavailable:
		return "The period has ended. The statement becomes final once the live counters can be read, on " + finalAt + " at the earliest."
	}
	return "The period has ended, but late usage can change the statement until it becomes final on " + finalAt + "."
}

var inexactReasons = map[model.InexactReason]string{
	model.PlanNotBilled:    "The plan has no monthly quota or prices, so the figures come from usage history, which can miss a few requests.",
	model.PartlyMetered:    "For a part of the period, the plan had no monthly quota or prices, or version 0.1.0 was serving. That part comes from usage history, which can miss a few requests.",
	model.DataLost:         "Redis lost data, or may have, so some requests can be missing.",
	model.StoreUnavailable: "Redis cannot be read just now, so the figures come from usage history, which can miss a few requests.",
}

// accuracy says how far a statement can be trusted. Only an operator is told why.
func accuracy(layout Layout, s *report.Statement) string {
	const exact = "The figures are exact: each allowed request was counted as it was allowed."
	switch {
	case !layout.isOperator() && (!s.Exact || uncertainRequests(s) > 0):
		return "The figures may be off by a few requests."
	case !layout.isOperator():
		return exact
	case !s.Exact && layout.IsDemo && s.InexactReason != model.PlanNotBilled:
		return "The figures are not exact, because the demo's history was generated and did not pass through Redis."
	case !s.Exact:
		return "The figures are not exact. " + inexactReasons[s.InexactReason]
	case uncertainRequests(s) > 0:
		return "Each request that Redis allowed was counted exactly."
	}
	return exact + " Rate limited requests, and units that no rule or price names, come from usage history."
}
