package usage

import (
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// These bound a buffer while Postgres is unavailable.
const (
	// maxMinuteRows is the most rows of totals. Checks that would need more are dropped.
	maxMinuteRows = 500_000
	// maxEndpointRows is the most rows of endpoints. Further checks are recorded without one.
	maxEndpointRows = 250_000
	// maxLabelRows is the most rows that have labels. Further checks are recorded without them.
	maxLabelRows = 250_000
)

// buffer holds the sums of the checks since the last flush.
type buffer struct {
	minutes   table[minuteKey]
	endpoints table[endpointKey]
	labels    table[labelKey]
	labelSets map[string]model.LabelSet // interned, so that a check need not allocate its own
	shadows   table[shadowKey]
	callers   callerCounts
	refusals  map[int]*refusal // the latest of each row of minutes that has any
	denials   map[denialKey]denialRow
}

// newBuffer returns an empty buffer with room for that many rows, so that it seldom grows during a check.
func newBuffer(minuteRows, endpointRows, labelRows int) *buffer {
	return &buffer{
		minutes: newTable[minuteKey](minuteRows), endpoints: newTable[endpointKey](endpointRows),
		labels: newTable[labelKey](labelRows), labelSets: map[string]model.LabelSet{}, denials: map[denialKey]denialRow{},
	}
}

func (b *buffer) size() int {
	return len(b.minutes.rows) + len(b.endpoints.rows) + len(b.labels.rows) + len(b.shadows.rows) + b.callers.size() + len(b.denials)
}

// add adds a decision to all but the breakdowns. Its amounts have been limited to the units that are kept.
func (b *buffer) add(d *Decision, key minuteKey, amounts *sum) {
	minuteRow := b.minutes.add(key, amounts)
	b.callers.add(d)
	switch {
	case !d.isAllowed():
		b.keepRefusal(minuteRow, d)
	case d.Version != nil && slices.ContainsFunc(d.Version.Rules, model.Rule.InShadow):
		b.addShadowed(d)
	}
}

// addLabelled adds amounts under the text of a [model.LabelSet] that has been limited, and reports whether there was room.
func (b *buffer) addLabelled(key labelKey, set []byte, amounts *sum) bool {
	key.Labels = b.labelSets[string(set)]
	if key.Labels == "" && len(b.labels.rows) < maxLabelRows {
		key.Labels = model.LabelSet(set)
		b.labelSets[string(key.Labels)] = key.Labels
	}
	fits := b.labels.fits(key, maxLabelRows)
	if fits {
		b.labels.add(key, amounts)
	}
	return fits
}

// endpointKeyOf leaves out the endpoint if there is no room for another row.
func (b *buffer) endpointKeyOf(d *Decision, endpoint string) endpointKey {
	day := d.Periods.Day.Start
	key := endpointKey{Scope: d.Scope, Hour: postgres.Hours.RowStart(d.At, day).Unix(), Day: day.Unix(), Rule: d.RefusedBy, Endpoint: endpoint, Plan: d.Plan}
	if !b.endpoints.fits(key, maxEndpointRows) {
		key.Endpoint = ""
	}
	return key
}

// labelKeyOf returns a key without its labels.
func labelKeyOf(d *Decision, minute *minuteKey, details endpointKey) labelKey {
	details.Hour = max(details.Hour, d.Periods.Meter.Start.Unix())
	return labelKey{Details: details, MonthStart: minute.MonthStart, MonthEnd: minute.MonthEnd, Metered: minute.Metered}
}

func minuteKeyOf(d *Decision) minuteKey {
	return minuteKey{
		Scope: d.Scope, At: model.Later(d.At.Truncate(time.Minute), d.Periods.Meter.Start).Unix(), Day: d.Periods.Day.Start.Unix(), Rule: d.RefusedBy,
		MonthStart: d.Periods.Month.Start.Unix(), MonthEnd: d.Periods.Month.End.Unix(), Metered: len(d.Metered) > 0, Unconfirmed: d.Unconfirmed,
	}
}

func (b *buffer) addShadowed(d *Decision) {
	key := shadowKey{
		AccountID: d.AccountID, Minute: d.At.Truncate(time.Minute).Unix(), Day: d.Periods.Day.Start.Unix(),
		VersionID: d.Version.ID, WouldRefuse: d.WouldRefuse, Plan: d.Plan,
	}
	if d.WouldRefuse != 0 {
		key.FirstRule = d.Version.Rules[bits.TrailingZeros32(uint32(d.WouldRefuse))].Name
	}
	if b.shadows.fits(key, maxMinuteRows) {
		b.shadows.add(key, &sum{Requests: d.Requests})
	}
}

func (b *buffer) batch() *batch {
	return &batch{
		Minutes: b.minutes.rows, Endpoints: b.endpoints.rows, Labels: b.labels.rows,
		Shadows: b.shadows.rows, Callers: b.callers.rows(), Refusals: b.sampleRefusals(), Denials: slices.Collect(maps.Values(b.denials)),
	}
}
