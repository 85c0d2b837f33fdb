package usage

import (
	"bytes"
	"encoding/gob"
	"net/netip"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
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

type row[Key comparable] struct {
	Key Key
	Sum sum
}

type sum struct {
	Requests, Cost int64
	// Corrections counts the refunds and excesses that changed a meter.
	Corrections       int64
	UncertainRefusals int64
	Units             []unitAmount
}

type unitAmount struct {
	Unit    string
	Metered bool
	Amount  int64
}

// isBilled reports whether the unit is exempt from the daily bound. Plans bound the number of such units.
func (u unitAmount) isBilled() bool {
	return u.Metered || u.Unit == limiter.UnitSpend
}

func (s *sum) add(other *sum) {
	s.Requests += other.Requests
	s.Corrections += other.Corrections
	s.UncertainRefusals += other.UncertainRefusals
	s.Cost = model.AddCost(s.Cost, other.Cost)
	if s.Units == nil {
		s.Units = slices.Grow(s.Units, len(other.Units))
	}
	for _, added := range other.Units {
		i := slices.IndexFunc(s.Units, func(u unitAmount) bool { return u.Unit == added.Unit && u.Metered == added.Metered })
		if i < 0 {
			s.Units = append(s.Units, added)
		} else {
			s.Units[i].Amount = model.AddCost(s.Units[i].Amount, added.Amount)
		}
	}
}

// table sums amounts by key, and keeps its rows in the order in which they were first used.
type table[Key comparable] struct {
	rows  []row[Key]
	index map[Key]int
}

func newTable[Key comparable](size int) table[Key] {
	return table[Key]{rows: make([]row[Key], 0, size), index: make(map[Key]int, size)}
}

// add returns the index of the key's row, which it creates if need be.
func (t *table[Key]) add(key Key, amounts *sum) int {
	i, known := t.index[key]
	if !known {
		if t.index == nil {
			t.index = map[Key]int{}
		}
		i = len(t.rows)
		t.index[key], t.rows = i, append(t.rows, row[Key]{Key: key})
	}
	t.rows[i].Sum.add(amounts)
	return i
}

func (t *table[Key]) addAll(rows []row[Key]) {
	for i := range rows {
		t.add(rows[i].Key, &rows[i].Sum)
	}
}

// fits reports whether adding to the key would leave at most capacity rows.
func (t *table[Key]) fits(key Key, capacity int) bool {
	if len(t.rows) < capacity {
		return true
	}
	_, known := t.index[key]
	return known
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
