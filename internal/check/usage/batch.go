package usage

import (
	"bytes"
	"encoding/gob"
	"net/netip"

	"github.com/quotaline/quotaline/internal/model"
)

// batch is what one flush appends. It is stored as gob, which takes a tenth of the time of JSON.
// An instance of another release may fold it, so fields can be added, but not renamed or given
// another meaning. Times are Unix seconds, unless their names say otherwise.
type batch struct {
	Minutes []row[minuteKey]
	// Endpoints lacks the checks of the rows of Labels that are not split, since those say the same.
	Endpoints []row[endpointKey]
	Labels    []row[labelKey]
	Shadows   []row[shadowKey]
	Callers   []callerRow
	Refusals  []refusalRow
	Denials   []denialRow
}

// minuteKey identifies a row of totals.
type minuteKey struct {
	Scope model.Scope
	// At is the start of the minute, or of the meter's period if that is later.
	At, Day int64
	Rule    string
	// MonthStart and MonthEnd are the bounds that the account's calendar gave.
	MonthStart, MonthEnd int64
	Metered, Unconfirmed bool
}

// endpointKey identifies a row of the breakdown by endpoint and plan.
type endpointKey struct {
	Scope                model.Scope
	Hour, Day            int64
	Rule, Endpoint, Plan string
}

// labelKey identifies a row of the breakdown by label. Only checks with labels have one.
type labelKey struct {
	// Details.Hour is the start of the meter's period if that is later, so that a row lies within one line of the bill.
	Details endpointKey
	Labels  model.LabelSet
	// IsSplit means that Labels has only one of the checks' labels, because their combination was beyond the bound.
	IsSplit bool
	// These are as in a [minuteKey].
	MonthStart, MonthEnd int64
	Metered              bool
}

// shadowKey identifies a [postgres.ShadowRow].
type shadowKey struct {
	AccountID, Minute, Day, VersionID int64
	WouldRefuse                       model.RuleSet
	Plan, FirstRule                   string
}

// callerRow is a [postgres.CallerRow].
type callerRow struct {
	Scope       model.Scope
	Day, DayEnd int64
	Kind        model.Dimension
	Name        string
	Tally       model.Tally
}

// refusalRow is a sampled refusal.
type refusalRow struct {
	Scope                    model.Scope
	AtMilli, RetryAfterMilli int64
	Route, Rule, User        string
	IP                       netip.Addr
	// Limit, Needed, Description, Label and Measure are those of a [model.ExceededRule].
	Limit, Needed      int64
	Description, Label string
	Measure            model.Measure
	// Cost, Units and Labels are the check's amounts, unless they or the route were too long to keep in full.
	Cost                 int64
	Units                map[string]int64
	Labels               map[string]string
	CostGiven, IsPartial bool
}

// denialRow is a [postgres.DenialRow].
type denialRow struct {
	Scope                model.Scope
	AtMilli              int64
	Reason, Cause, Value string
}

// size returns about how many rows of history the batch adds to, for each grain.
func (b *batch) size() int {
	size := len(b.Minutes) + len(b.Endpoints) + len(b.Shadows) + len(b.Callers) + len(b.Denials)
	for i := range b.Minutes {
		size += len(b.Minutes[i].Sum.Units)
	}
	for i := range b.Endpoints {
		size += len(b.Endpoints[i].Sum.Units)
	}
	for i := range b.Labels {
		breakdowns := 1 // by endpoint, and then by each label
		for range b.Labels[i].Key.Labels.All() {
			breakdowns++
		}
		size += breakdowns * (1 + len(b.Labels[i].Sum.Units))
	}
	return size
}

func (b *batch) encode() []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(b) // This cannot fail for these types.
	return data.Bytes()
}

func decodeBatch(data []byte) (b batch, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&b)
	return b, err
}
