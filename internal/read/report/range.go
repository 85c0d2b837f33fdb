package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// RangePreset names a range that moves with the clock.
type RangePreset string

// The presets. They cover whole hours or days, including the current one, so that breakdowns, which are kept by the
// hour, cover the same time as totals. Without an account, a period is a calendar month.
const (
	LastHour    RangePreset = "1h"
	Last24Hours RangePreset = "24h"
	Last7Days   RangePreset = "7d"
	Last30Days  RangePreset = "30d"
	Last90Days  RangePreset = "90d"
	ThisPeriod  RangePreset = "period"
	LastPeriod  RangePreset = "last-period"
)

// RangePresets lists the presets in the order in which pages offer them.
var RangePresets = []RangePreset{LastHour, Last24Hours, Last7Days, Last30Days, Last90Days, ThisPeriod, LastPeriod}

var presetLengths = map[RangePreset]time.Duration{LastHour: time.Hour, Last24Hours: day, Last7Days: 7 * day, Last30Days: 30 * day, Last90Days: 90 * day}

// Length returns a preset's nominal length, or 0 for a billing period.
func (p RangePreset) Length() time.Duration {
	return presetLengths[p]
}

// Range is the time that a page's history covers, and the zone in which the page shows times.
type Range struct {
	// Preset is empty for a custom range.
	Preset RangePreset
	// Period ends with the current minute at the latest, unless it also starts in the future.
	model.Period
	// IsRunning is true if the range ends with the current minute.
	IsRunning bool
	// Previous is the period to compare with. While the range is running, Previous is cut to the same elapsed time.
	Previous model.Period
	Zone     *time.Location
	// HasBillingPeriods is false where the periods are calendar months.
	HasBillingPeriods bool
}

// rangeKey identifies a subject's range in a cache. It omits the ends that move with the clock, so that a result can be
// reused a minute later.
type rangeKey struct {
	scope      model.Scope
	preset     RangePreset
	start, end int64
	zone       string
}

func rangeKeyOf(subject Subject, within Range) rangeKey {
	key := rangeKey{scope: subject.scope(), preset: within.Preset, zone: within.Zone.String()}
	if within.Preset != LastHour && within.Preset != Last24Hours {
		key.start = within.Start.Unix()
	}
	if !within.IsRunning {
		key.end = within.End.Unix()
	}
	return key
}

// RangeParams holds the URL parameters of a [Range]. To is an exclusive end, and Through is an inclusive last day.
type RangeParams struct {
	Preset            RangePreset
	From, To, Through model.DateTime
	Zone              string
}

// ParseRange resolves the range of a subject's page. Dates win over a preset, and an unknown preset gives the fallback.
func (r *Report) ParseRange(ctx context.Context, subject Subject, params RangeParams, fallback RangePreset) (Range, error) {
	selected := Range{Zone: subject.calendar().Location, HasBillingPeriods: subject.Account() != nil}
	if params.Zone != "" {
		zone, err := model.LoadZone(params.Zone)
		if err != nil {
			return selected, model.Invalid("", err.Error())
		}
		selected.Zone = zone
	}
	var err error
	switch {
	case cmp.Or(params.From, params.To, params.Through) != "":
		selected.Period, err = r.customPeriod(params, selected.Zone)
		selected.Previous = periodBefore(selected.Period)
	case slices.Contains(RangePresets, params.Preset):
		selected.Preset = params.Preset
	default:
		selected.Preset = fallback
	}
	if selected.Preset != "" {
		selected.Period, selected.Previous, err = r.presetPeriods(ctx, subject, selected.Preset, selected.Zone)
	}
	if now := r.endOfMinute(); selected.Start.Before(now) && !selected.End.Before(now) {
		selected.Previous.End = model.Earlier(selected.Previous.End, selected.Previous.Start.Add(now.Sub(selected.Start)))
		selected.End, selected.IsRunning = now, true
	}
	return selected, err
}

func (r *Report) customPeriod(params RangeParams, zone *time.Location) (model.Period, error) {
	var problems model.Problems
	start, err := params.From.In(zone)
	problems.Add("from", err)
	end, err := params.To.In(zone)
	problems.Add("to", err)
	lastDay, err := params.Through.In(zone)
	problems.Add("through", err)
	if !lastDay.IsZero() {
		if !start.IsZero() && lastDay.Before(start) { // The two days were picked in the other order.
			start, lastDay = lastDay, start
		}
		end = model.DayAt(limiter.Calendar{Location: zone}, lastDay).End
	}
	period := r.periodWithDefaults(start, end)
	if len(problems) == 0 && !period.Start.Before(period.End) {
		return model.Period{}, model.Invalid("", "the range must start before it ends, which is now unless you choose an end")
	}
	return period, problems.Err()
}

// presetPeriods returns the whole of a preset's period, and of the one before.
func (r *Report) presetPeriods(ctx context.Context, subject Subject, preset RangePreset, zone *time.Location) (period, previous model.Period, err error) {
	now := r.Now()
	switch preset {
	case LastHour:
		period = r.PeriodOfLast(time.Hour)
	case Last24Hours:
		end := now.UTC().Truncate(time.Hour).Add(time.Hour)
		period = model.Period{Start: end.Add(-day), End: end}
	case ThisPeriod, LastPeriod:
		period, err = r.periodAt(ctx, subject, zone, now)
		if err == nil && preset == LastPeriod {
			period, err = r.periodAt(ctx, subject, zone, period.Start.Add(-time.Second))
		}
		if err == nil {
			previous, err = r.periodAt(ctx, subject, zone, period.Start.Add(-time.Second))
		}
		return period, previous, err
	default:
		today := model.DayAt(limiter.Calendar{Location: zone}, now)
		startOfDay := func(daysFromToday int) time.Time {
			noon := today.Start.Add(time.Duration(daysFromToday)*day + day/2)
			return model.DayAt(limiter.Calendar{Location: zone}, noon).Start.UTC()
		}
		days := int(preset.Length() / day)
		period = model.Period{Start: startOfDay(1 - days), End: today.End.UTC()}
		return period, model.Period{Start: startOfDay(1 - 2*days), End: period.Start}, nil
	}
	return period, periodBefore(period), nil
}

// periodAt returns the account's billing period that contains t or, without an account, the calendar month.
func (r *Report) periodAt(ctx context.Context, subject Subject, zone *time.Location, t time.Time) (model.Period, error) {
	if subject.Account() == nil {
		month := model.MonthAt(limiter.Calendar{Location: zone}, t)
		return model.Period{Start: month.Start.UTC(), End: month.End.UTC()}, nil
	}
	return r.Bills.PeriodAt(ctx, subject.Account(), t)
}

func periodBefore(period model.Period) model.Period {
	return model.Period{Start: period.Start.Add(-period.Length()), End: period.Start}
}
