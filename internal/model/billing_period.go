package model

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// FinalAfter is how long after its end a billing period's line becomes final.
const FinalAfter = limiter.MeterGrace

// BillingPeriod is a billing period, with what usage history has recorded in it.
type BillingPeriod struct {
	BillingTotal
	// TimeZone is set only if the account changed zones.
	TimeZone string
	Units    Units
	Metered  MeteredUsage
	// Final is the period's line, once that can no longer change.
	Final *BillingLine
}

// MeteredUsage is the part of a period's history that was also sent to the account's meter.
type MeteredUsage struct {
	Allowed int64 `json:"allowed,omitempty"`
	// Confirmed is how many of the allowed checks Redis is known to have counted, and Corrections
	// how many refunds and excesses.
	Confirmed   int64 `json:"confirmed,omitempty"`
	Corrections int64 `json:"corrections,omitempty"`
	// UncertainRefusals counts further checks, which Redis may have allowed without their caller being told.
	UncertainRefusals int64 `json:"uncertain_refusals,omitempty"`
	Cost              int64 `json:"cost,omitempty"`
	Units             Units `json:"units,omitempty"`
}

// IsDue reports whether the period's line should be made final.
func (p *BillingPeriod) IsDue(now time.Time) bool {
	return p.Final == nil && !now.Before(p.End.Add(FinalAfter))
}

// RecordedPeriods are an account's billing periods that have usage or are final. They never overlap.
type RecordedPeriods []BillingPeriod

// At returns the billing period that contains t, given the month that a calendar has for t.
//
// This is the one place that decides what a new billing anchor or time zone does to the bill. A
// recorded period keeps its start and its end, and any other period is shortened to fit between them.
func (recorded RecordedPeriods) At(t time.Time, month Period) (unrecorded BillingPeriod) {
	for _, period := range recorded {
		switch {
		case period.Contains(t):
			return period
		case period.Start.After(t) && period.Start.Before(month.End):
			month.End = period.Start
		case !period.End.After(t) && period.End.After(month.Start):
			month.Start = period.End
		}
	}
	unrecorded.Period = Period{Start: month.Start.UTC(), End: month.End.UTC()}
	return unrecorded
}

// FinalUntil returns the end of the latest final period, or the zero time.
func (recorded RecordedPeriods) FinalUntil() (end time.Time) {
	for _, period := range recorded {
		if period.Final != nil {
			end = Later(end, period.End)
		}
	}
	return end
}

// NotFinal returns an account's periods that are not final, oldest first, up to the running one.
// The recorded periods must include all that end at or after [RecordedPeriods.FinalUntil].
func (recorded RecordedPeriods) NotFinal(account *Account, now time.Time) (periods []BillingPeriod) {
	from := recorded.FinalUntil()
	if from.IsZero() {
		from = account.CreatedAt
		for _, period := range recorded {
			from = Earlier(from, period.Start)
		}
	}
	calendar := account.Calendar()
	for !from.After(now) {
		period := recorded.At(from, MonthAt(calendar, from))
		periods = append(periods, period)
		from = period.End
	}
	return periods
}

// MonthAt returns the calendar's month that contains t.
func MonthAt(calendar limiter.Calendar, t time.Time) (month Period) {
	month.Start, month.End = calendar.Bounds(limiter.Month, t)
	return month
}

// DayAt returns the calendar's day that contains t.
func DayAt(calendar limiter.Calendar, t time.Time) (day Period) {
	day.Start, day.End = calendar.Bounds(limiter.Day, t)
	return day
}

// Periods are the periods of an account that contain one moment.
type Periods struct {
	// Day and Month follow the account's calendar. For traffic without an account, Day is in UTC.
	Day, Month Period
	// Meter is Month, cut at the nearest of the account's FormerBoundaries on either side. An instance
	// cannot know whether the bill keeps a month of the former calendar, but either way this period lies
	// within one billing line.
	Meter Period
}

// PeriodsAt returns the account's periods that contain t. The calendar must be the account's.
func (a *Account) PeriodsAt(calendar limiter.Calendar, t time.Time) Periods {
	month := MonthAt(calendar, t)
	periods := Periods{Day: DayAt(calendar, t), Month: month, Meter: month}
	for _, boundary := range a.FormerBoundaries {
		if boundary.After(t) {
			periods.Meter.End = Earlier(periods.Meter.End, boundary)
		} else {
			periods.Meter.Start = Later(periods.Meter.Start, boundary)
		}
	}
	return periods
}

// boundariesAfterChange returns the account's FormerBoundaries once it leaves its present calendar.
func (a *Account) boundariesAfterChange(now time.Time) []time.Time {
	// An instance that learns of the change late may begin the next month too.
	month := MonthAt(a.Calendar(), now)
	next := MonthAt(a.Calendar(), month.End)
	boundaries := slices.Concat(a.FormerBoundaries, []time.Time{month.Start.UTC(), month.End.UTC(), next.End.UTC()})
	slices.SortFunc(boundaries, time.Time.Compare)
	return slices.DeleteFunc(slices.CompactFunc(boundaries, time.Time.Equal), func(t time.Time) bool { return now.Sub(t) > FinalAfter })
}
