package preview

import (
	"math"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// shape is a guess at a minute, and at an hour of which only the total and the busiest
// minute are known. The truth lies about between the two.
type shape int

const (
	spread shape = iota // the rest came evenly, and so did each minute's requests
	packed              // the rest came in minutes as busy as that one, each in a burst
)

const minutesPerHour = 60

// estimate plays an account's rows, which are in order of time, in both shapes
// against both versions of the plan.
func (c *comparison) estimate(account *candidate, rows []postgres.DemandRow, from time.Time) AccountPreview {
	rows = slices.DeleteFunc(rows, func(row postgres.DemandRow) bool { return row.Rule != "" && c.ignored[model.Fold(row.Rule)] })
	var plays [2]*play
	for _, guess := range []shape{spread, packed} {
		plays[guess] = c.newPlay(account, guess, minuteOf(from))
		plays[guess].run(rows)
	}
	rangeOf := func(side int) Range {
		a, b := plays[spread].sides[side].total(), plays[packed].sides[side].total()
		return Range{Low: min(a, b), High: max(a, b)}
	}
	return AccountPreview{
		Account: account.account.Name, Requests: int64(math.Round(plays[spread].requests)),
		Current: rangeOf(0), Proposed: rangeOf(1), Rule: plays[packed].sides[1].strictest(),
	}
}

func minuteOf(t time.Time) int64 {
	return t.Unix() / int64(time.Minute.Seconds())
}

// play is one pass over an account's usage. Times are Unix minutes.
type play struct {
	shape    shape
	from     int64 // what comes before it only fills the counters
	sides    [2]*flow
	requests float64
	hour     []keyHour
}

// keyHour is what one key asked for in one hour.
type keyHour struct {
	key         int64
	total, peak postgres.Load
	apart       postgres.Load // the peak of refusals that need not add to peak
	minutes     [minutesPerHour]postgres.Load
}

func (c *comparison) newPlay(account *candidate, guess shape, from int64) *play {
	p := &play{shape: guess, from: from}
	for side, rules := range account.rations {
		p.sides[side] = newFlow(rules, account.account.Calendar(), guess)
		if guess == spread {
			p.sides[side].dearest = c.dearest
		}
	}
	return p
}

func (p *play) run(rows []postgres.DemandRow) {
	for len(rows) > 0 {
		start, grain := rows[0].Start.Truncate(time.Hour), rows[0].Grain
		together := takeWhile(&rows, func(row *postgres.DemandRow) bool { return row.Start.Sub(start) < time.Hour })
		if grain == postgres.Days {
			p.playDay(minuteOf(start), together)
		} else {
			p.playHour(minuteOf(start), together)
		}
	}
}

// playDay fills the counters of long rules. What short rules refused then never reached them.
func (p *play) playDay(start int64, rows []postgres.DemandRow) {
	// Where a period starts within the day, one shape puts the day before it and one after.
	if p.shape == packed {
		start += minutesPerDay - 1
	}
	for _, row := range rows {
		if rule := p.sides[0].rule(row.Rule); rule == nil || rule.isLong() {
			p.sides[0].fill(row.KeyID, start, row.Total)
			p.sides[1].fill(row.KeyID, start, row.Total)
		}
	}
}

func (p *play) playHour(start int64, rows []postgres.DemandRow) {
	p.hour = p.hour[:0]
	places := map[int64]int{}
	for _, row := range rows {
		place, known := places[row.KeyID]
		if !known {
			place, places[row.KeyID], p.hour = len(p.hour), len(p.hour), append(p.hour, keyHour{key: row.KeyID})
		}
		p.addRow(&p.hour[place], &row, start)
	}
	meters := make([][2][]*meter, len(p.hour))
	for i := range p.hour {
		p.hour[i].layOut(p.shape, i)
		meters[i] = [2][]*meter{p.sides[0].metersOf(p.hour[i].key), p.sides[1].metersOf(p.hour[i].key)}
	}
	counted := start >= p.from
	for minute := range int64(minutesPerHour) {
		for i := range p.hour {
			load := p.hour[i].minutes[minute]
			if load.Requests <= 0 {
				continue
			}
			if counted {
				p.requests += load.Requests
			}
			for side, f := range p.sides {
				f.offer(meters[i][side], start+minute, load, counted)
			}
		}
	}
}

func (p *play) addRow(h *keyHour, row *postgres.DemandRow, start int64) {
	if row.Grain == postgres.Minutes {
		minute := &h.minutes[minuteOf(row.Start)-start]
		*minute = sum(*minute, row.Total)
		return
	}
	h.total = sum(h.total, row.Total)
	// A rule of one minute refuses only in the busiest minutes. The peak of another's refusals may lie apart.
	if rule := p.sides[0].rule(row.Rule); p.shape == packed || row.Rule == "" || (rule != nil && rule.minutes == 1) {
		h.peak = sum(h.peak, row.Peak)
	} else {
		h.apart = postgres.Load{Requests: max(h.apart.Requests, row.Peak.Requests), Cost: max(h.apart.Cost, row.Peak.Cost)}
	}
}

// layOut deals the hour's total to its minutes. Spread out, each key has its
// peak in another minute.
func (h *keyHour) layOut(guess shape, place int) {
	// A refund can leave a total below its peak.
	peak := postgres.Load{
		Requests: min(max(h.peak.Requests, h.apart.Requests), h.total.Requests),
		Cost:     min(max(h.peak.Cost, h.apart.Cost), h.total.Cost),
	}
	if peak.Requests <= 0 {
		return
	}
	rest := sum(h.total, scaled(peak, -1))
	busy, first := min(rest.Requests, minutesPerHour-1), place
	stride := (minutesPerHour - 1) / max(busy, 1)
	if guess == packed {
		busy, first, stride = min(max(rest.Requests/peak.Requests, rest.Cost/max(peak.Cost, 1)), busy), 0, 1
	}
	h.minutes[first%minutesPerHour] = peak
	for i := 0.0; i < busy; i++ {
		h.minutes[(first+1+int(i*stride))%minutesPerHour] = scaled(rest, min(busy-i, 1)/busy)
	}
}

func sum(a, b postgres.Load) postgres.Load {
	return postgres.Load{Requests: a.Requests + b.Requests, Cost: a.Cost + b.Cost}
}

func scaled(load postgres.Load, factor float64) postgres.Load {
	return postgres.Load{Requests: load.Requests * factor, Cost: load.Cost * factor}
}
