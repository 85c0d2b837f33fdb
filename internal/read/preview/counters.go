package preview

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// flow is the limiter for traffic that is known only by the minute. It admits the
// share of a minute's requests that every rule has room for. Spread, they come
// evenly. Packed, they come at once, right after those of the minute before.
// Times are Unix minutes.
type flow struct {
	rules    []ration
	calendar limiter.Calendar
	shape    shape
	shared   []meter // of the rules per account
	byKey    map[int64][]*meter
	refused  []float64 // requests, for each rule
	// dearest, if set, is the cost of the requests that are refused first.
	dearest float64
}

func newFlow(rules []ration, calendar limiter.Calendar, guess shape) *flow {
	return &flow{
		rules: rules, calendar: calendar, shape: guess,
		shared: make([]meter, len(rules)), byKey: map[int64][]*meter{}, refused: make([]float64, len(rules)),
	}
}

func (f *flow) rule(name string) *ration {
	for i := range f.rules {
		if strings.EqualFold(f.rules[i].name, name) {
			return &f.rules[i]
		}
	}
	return nil
}

// metersOf returns a key's meter for each rule.
func (f *flow) metersOf(key int64) []*meter {
	meters, known := f.byKey[key]
	if !known {
		for i := range f.rules {
			if meters = append(meters, &f.shared[i]); !f.rules[i].perAccount {
				meters[i] = new(meter)
			}
		}
		f.byKey[key] = meters
	}
	return meters
}

// offer admits what it can of one minute's load.
func (f *flow) offer(meters []*meter, minute int64, load postgres.Load, counted bool) {
	admitted, binding := 1.0, 0
	for i, m := range meters {
		rule := &f.rules[i]
		if room, amount := m.room(rule, f.calendar, minute, f.shape), rule.amountOf(load); room < admitted*amount {
			admitted, binding = room/amount, i
		}
	}
	for i, m := range meters {
		m.charge(&f.rules[i], minute, admitted*f.rules[i].amountOf(load))
	}
	if counted && admitted < 1 {
		f.refused[binding] += f.requestsIn(1-admitted, load, &f.rules[binding])
	}
}

// requestsIn returns how many requests a refused share of a load is. Room that
// comes back little by little goes to cheap requests, so fewer may be refused
// than the share suggests.
func (f *flow) requestsIn(share float64, load postgres.Load, rule *ration) float64 {
	average := share * load.Requests
	if f.dearest <= 1 || !rule.countsCost || rule.algorithm == limiter.FixedWindow {
		return average
	}
	fewest := share * load.Cost / f.dearest
	if !rule.perAccount || len(f.byKey) == 1 { // no other key's room could have been this one's
		fewest = max(fewest, load.Requests-(1-share)*load.Cost)
	}
	return min(average, fewest)
}

// fill charges the long rules what fits of one day's load.
func (f *flow) fill(key, minute int64, load postgres.Load) {
	for i, m := range f.metersOf(key) {
		if rule := &f.rules[i]; rule.isLong() {
			m.charge(rule, minute, min(m.room(rule, f.calendar, minute, f.shape), rule.amountOf(load)))
		}
	}
}

func (f *flow) total() int64 {
	var total float64
	for _, refused := range f.refused {
		total += refused
	}
	return int64(math.Round(total))
}

// strictest names the rule that has refused the most, if any has.
func (f *flow) strictest() string {
	if f.total() == 0 {
		return ""
	}
	return f.rules[slices.Index(f.refused, slices.Max(f.refused))].name
}

// meter is one counter of a flow.
type meter struct {
	end            int64 // of the window, or of a bucket's last minute
	used, previous float64
	latest         float64 // what a bucket was charged in its last minute
	log            []charge
}

type charge struct {
	minute int64
	amount float64
}

// room returns how much more fits in a minute: by its end if the requests are spread,
// and at its start if they are packed.
func (m *meter) room(rule *ration, calendar limiter.Calendar, minute int64, guess shape) float64 {
	now := minute + 1
	if guess == packed {
		now = minute
	}
	switch rule.algorithm {
	case limiter.TokenBucket:
		if minute >= m.end {
			m.refill(rule, minute, guess)
		}
	case limiter.SlidingLog:
		for len(m.log) > 0 && m.log[0].minute < now-rule.minutes {
			m.used, m.log = m.used-m.log[0].amount, m.log[1:]
		}
	default:
		if minute >= m.end {
			m.turn(rule, calendar, minute)
		}
	}
	level := m.used
	if m.previous > 0 {
		level += m.previous * float64(m.end-now) / float64(rule.minutes)
	}
	return max(rule.size-level, 0)
}

// refill brings a bucket from its last minute to a later one.
func (m *meter) refill(rule *ration, minute int64, guess shape) {
	rate, idle := rule.limit/float64(rule.minutes), float64(minute-m.end)
	if guess == spread { // the minute's own refill is there to spend, even in a bucket that starts it full
		m.used = max(m.used-rate*idle, 0) - rate
	} else { // the last burst came at the end of its minute, too late for that minute's refill
		m.used = max(max(m.used-rate, m.latest)-rate*idle, 0)
	}
	m.latest, m.end = 0, minute+1
}

func (m *meter) turn(rule *ration, calendar limiter.Calendar, minute int64) {
	if m.previous = 0; rule.algorithm == limiter.SlidingWindow && minute < m.end+rule.minutes {
		m.previous = m.used
	}
	m.used, m.end = 0, minute-minute%rule.minutes+rule.minutes
	if rule.period != "" {
		_, end := calendar.Bounds(rule.period, time.Unix(minute*int64(time.Minute.Seconds()), 0))
		m.end = minuteOf(end.Add(time.Minute - 1))
	}
}

func (m *meter) charge(rule *ration, minute int64, amount float64) {
	m.used, m.latest = m.used+amount, m.latest+amount
	if rule.algorithm == limiter.SlidingLog && amount != 0 {
		m.log = append(m.log, charge{minute, amount})
	}
}
