package model

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// BillingLine is what an account used in one of its billing periods. Final lines are stored as JSON.
type BillingLine struct {
	Account     string `json:"account"`
	DisplayName string `json:"display_name,omitempty"`
	ExternalID  string `json:"external_id,omitempty"`
	Plan        string `json:"plan" doc:"The account's plan at the end of the period, or so far"`
	TimeZone    string `json:"time_zone"`
	BillingTotal
	Units    Units    `json:"units" doc:"The total of each unit, as settled"`
	Spend    *int64   `json:"spend,omitempty" doc:"The unit spend, in millionths of the currency; present if one of the period's plans had prices"`
	Currency Currency `json:"currency,omitempty" doc:"Present if the line has a spend or a balance"`
	*LineBalance
	Quotas            []QuotaTotal  `json:"quotas"`
	Plans             []PlanSpan    `json:"plans" doc:"The plans that the account was on during the period, oldest first"`
	Exact             bool          `json:"exact" doc:"True if allowed, cost, the quotas and the units that rules or prices name were counted by the Redis calls that allowed them"`
	InexactReason     InexactReason `json:"inexact_reason,omitempty" enum:"plan_not_billed,partly_metered,data_lost,store_unavailable"`
	Unconfirmed       int64         `json:"unconfirmed" doc:"How many of the allowed checks passed without Redis, and were added later"`
	Uncertain         int64         `json:"uncertain" doc:"How many further checks passed without an answer from Redis. The line has those of them that Redis counted."`
	UncertainRefusals int64         `json:"uncertain_refusals" doc:"How many checks were turned away after Redis gave no answer. The line has those of them that Redis allowed."`
	Final             bool          `json:"final" doc:"True from 72 hours after the end of the period; the line then never changes"`

	// These are added to a line by the export, and are not stored with it.
	Groups       []Group  `json:"groups,omitzero" doc:"Only with by: the label's values from usage history, largest first. They add up to the line."`
	MeteredUnits []string `json:"-"`
}

// InexactReason says why a line is not exact.
type InexactReason string

// The reasons.
const (
	PlanNotBilled InexactReason = "plan_not_billed"
	// PartlyMetered means that the plan was not billed, or an older release served, for a part of the period.
	PartlyMetered    InexactReason = "partly_metered"
	DataLost         InexactReason = "data_lost"
	StoreUnavailable InexactReason = "store_unavailable"
)

// PlanSpan is the time that an account spent on one plan.
type PlanSpan struct {
	Plan string    `json:"plan"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// PlanMove is the moment at which an account left a plan.
type PlanMove struct {
	At   time.Time
	From string
}

// LineSources holds everything that one account's lines are made from.
type LineSources struct {
	Account *Account
	// Plans holds the current version of every plan, by its folded name.
	Plans map[string]*Plan
	// Moves are oldest first, and include every move since the start of the earliest period.
	Moves []PlanMove
	// Quotas are ordered by their last use.
	Quotas    []CountedQuota
	Incidents Incidents
	// Meter must be read after the periods. Otherwise history could confirm checks that the meter did not
	// have yet, which would look like data loss.
	Meter        []limiter.MeterReading
	MeterWasRead bool
	// Money is nil if the lines need no spend, balance or overage.
	Money *MoneySources
}

// Line returns the line of one of the account's periods.
//
// The meter is the account's exact count in Redis, and history is the usage recorded in Postgres. The
// meter's figures replace the part of history that was also sent to the meter, and history supplies the
// rest. If the meter cannot be read or has lost data, the line comes from history alone.
func (s *LineSources) Line(period *BillingPeriod, now time.Time) BillingLine {
	if period.Final != nil {
		return *period.Final
	}
	line := BillingLine{
		Account: s.Account.Name, DisplayName: s.Account.DisplayName, ExternalID: s.Account.ExternalID,
		TimeZone:     cmp.Or(period.TimeZone, s.Account.TimeZone),
		BillingTotal: period.BillingTotal, Units: Units{}, Plans: s.planSpans(period.Period, now),
		Unconfirmed: period.Metered.Allowed - period.Metered.Confirmed, UncertainRefusals: period.Metered.UncertainRefusals,
	}
	maps.Copy(line.Units, period.Units)
	line.Plan = line.Plans[len(line.Plans)-1].Plan
	plan := cmp.Or(s.Plans[Fold(line.Plan)], &Plan{})
	line.Quotas = QuotaTotals(s.Account, plan, period.Period, s.Quotas, now)
	line.addReplacedQuotas(s.Quotas)

	meter := s.meterIn(period.Period)
	hasLostData := period.Metered.isMissingFrom(&meter)
	untilFinal := Period{Start: Later(period.Start, s.Account.CreatedAt), End: period.End.Add(FinalAfter)}
	olderReleaseServed := s.Incidents.OlderReleaseServed(untilFinal.Start)
	if s.MeterWasRead && !hasLostData {
		line.replaceMetered(&period.Metered, &meter)
		if !olderReleaseServed { // That release charges quotas, but not meters.
			line.replaceQuotas(meter.Quotas)
		}
	}
	wasMetered := period.Metered.Allowed > 0 || meter.Allowed > 0
	switch {
	case !plan.IsBilled() && (!wasMetered || period.End.After(now)):
		line.InexactReason = PlanNotBilled
	case !s.MeterWasRead:
		line.InexactReason = StoreUnavailable
	case hasLostData || s.Incidents.MayHideLoss(untilFinal, line.Uncertain+line.UncertainRefusals):
		line.InexactReason = DataLost
	case period.Allowed > period.Metered.Allowed || olderReleaseServed:
		line.InexactReason = PartlyMetered
	default:
		line.Exact = true
	}
	line.dropNegatives()
	if s.Money != nil {
		s.addMoney(&line, now)
	}
	line.renameReplacedQuotas()
	return line
}

// isMissingFrom reports whether a meter lacks what history knows Redis to have counted.
func (m *MeteredUsage) isMissingFrom(meter *limiter.MeterReading) bool {
	return meter.Allowed-meter.Unconfirmed < m.Confirmed || meter.Corrections < m.Corrections
}

// meterIn sums the meter's periods that were used within a billing period.
func (s *LineSources) meterIn(period Period) limiter.MeterReading {
	sum := limiter.MeterReading{Units: Units{}, Quotas: map[limiter.MeteredQuota]int64{}}
	for _, reading := range s.Meter {
		if !period.Contains(reading.FirstUse) {
			continue
		}
		sum.Allowed += reading.Allowed
		sum.Unconfirmed += reading.Unconfirmed
		sum.Repeated += reading.Repeated
		sum.Corrections += reading.Corrections
		sum.Drawn += reading.Drawn
		sum.Cost = AddCost(sum.Cost, min(reading.Cost, MaxCost))
		addTotals(sum.Units, reading.Units)
		addTotals(sum.Quotas, reading.Quotas)
	}
	return sum
}

func addTotals[Name comparable](sums, totals map[Name]int64) {
	for name, total := range totals {
		sums[name] = AddCost(sums[name], min(total, MaxCost))
	}
}

func (line *BillingLine) replaceMetered(history *MeteredUsage, meter *limiter.MeterReading) {
	line.Allowed += meter.Allowed - history.Allowed
	line.Cost = AddCost(line.Cost-history.Cost, meter.Cost)
	for unit, amount := range history.Units {
		line.Units[unit] -= amount
	}
	addTotals(line.Units, meter.Units)
	// Of the checks that history could not confirm, those that the meter does not account for are uncertain.
	line.Uncertain = max(line.Unconfirmed-meter.Unconfirmed-meter.Repeated, 0)
	line.Unconfirmed = meter.Unconfirmed
}

// replaceQuotas takes each quota's usage from the meter. A quota that was a shadow rule for a part of the
// period keeps its counter's figure.
func (line *BillingLine) replaceQuotas(metered map[limiter.MeteredQuota]int64) {
	for i, quota := range line.Quotas {
		enforced := limiter.MeteredQuota{Rule: Fold(quota.Rule), Per: quota.Per, IsMoney: quota.IsMoney}
		inShadow := enforced
		inShadow.Shadow = true
		if _, wasShadow := metered[inShadow]; !wasShadow {
			line.Quotas[i].Used = metered[enforced]
		}
	}
}

// dropNegatives raises negative totals to zero. History can have a refund without its charge if an instance
// was killed before it recorded the charge.
func (line *BillingLine) dropNegatives() {
	line.Cost = max(line.Cost, 0)
	line.Units.DropEmpty()
	for i := range line.Quotas {
		line.Quotas[i].Used = max(line.Quotas[i].Used, 0)
	}
}

// planSpans returns at least one span.
func (s *LineSources) planSpans(period Period, now time.Time) (spans []PlanSpan) {
	from := period.Start
	add := func(plan string, until time.Time) {
		until = Earlier(until, period.End)
		switch {
		case !until.After(from):
			return
		case len(spans) > 0 && strings.EqualFold(spans[len(spans)-1].Plan, plan):
			spans[len(spans)-1].To = until
		default:
			spans = append(spans, PlanSpan{Plan: plan, From: from, To: until})
		}
		from = until
	}
	for _, move := range s.Moves {
		add(move.From, move.At)
	}
	plan := s.Account.Plan
	if next := s.Account.NextPlan; next.IsDue(now) { // The move has taken effect, but is not stored yet.
		add(plan, next.Time())
		plan = next.Plan
	}
	add(plan, period.End)
	return spans
}
