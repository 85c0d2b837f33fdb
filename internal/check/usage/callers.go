package usage

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// maxCallersPerScope is how many addresses or users a scope may have before they are pruned.
	maxCallersPerScope = 4 * model.TopCallers
	// maxCallers bounds them over all scopes. Further ones are not counted until the next flush.
	maxCallers = 200_000
)

// callerCounts counts the checks of addresses and users in bounded memory. Where a scope has too many,
// it keeps only the busiest and the most refused. So a count of checks may be too low, but never too high.
type callerCounts struct {
	tallies map[caller]*model.Tally
	byScope map[callerScope][]caller
}

type callerScope struct {
	model.Scope
	day, dayEnd int64
	isUser      bool
}

// caller has either an address or a user.
type caller struct {
	callerScope
	address netip.Addr
	user    string
}

func (c *callerCounts) size() int { return len(c.tallies) }

func (c *callerCounts) add(d *Decision) {
	scope := callerScope{Scope: d.Scope, day: d.Periods.Day.Start.Unix(), dayEnd: d.Periods.Day.End.Unix()}
	added := model.Tally{Refused: d.Requests}
	if d.isAllowed() {
		added = model.Tally{Allowed: d.Requests, Cost: d.Cost}
	}
	if d.IP.IsValid() {
		c.addTo(caller{callerScope: scope, address: limiter.Network(d.IP).Addr()}, added)
	}
	if d.User != "" {
		scope.isUser = true
		c.addTo(caller{callerScope: scope, user: d.User}, added)
	}
}

func (c *callerCounts) addTo(who caller, added model.Tally) {
	if tally := c.tallies[who]; tally != nil {
		tally.Add(added)
		return
	}
	if c.tallies == nil {
		c.tallies, c.byScope = map[caller]*model.Tally{}, map[callerScope][]caller{}
	}
	if len(c.byScope[who.callerScope]) >= maxCallersPerScope {
		c.prune(who.callerScope)
	}
	if len(c.tallies) < maxCallers {
		who.user = strings.Clone(who.user) // It may be part of a large request.
		c.tallies[who] = new(added)
		c.byScope[who.callerScope] = append(c.byScope[who.callerScope], who)
	}
}

func (c *callerCounts) prune(scope callerScope) {
	type ranked struct {
		who *caller
		model.Tally
	}
	callers := c.byScope[scope]
	rest := make([]ranked, len(callers))
	for i := range callers {
		rest[i] = ranked{&callers[i], *c.tallies[callers[i]]}
	}
	kept := make([]caller, 0, maxCallersPerScope)
	for _, byRank := range []func(a, b ranked) int{
		func(a, b ranked) int { return cmp.Compare(b.Total(), a.Total()) },
		func(a, b ranked) int {
			return cmp.Or(cmp.Compare(b.Refused, a.Refused), cmp.Compare(b.Allowed, a.Allowed))
		},
	} {
		slices.SortFunc(rest, byRank)
		for _, top := range rest[:model.TopCallers] {
			kept = append(kept, *top.who)
		}
		rest = rest[model.TopCallers:]
	}
	for _, dropped := range rest {
		delete(c.tallies, *dropped.who)
	}
	c.byScope[scope] = kept
}

func (c *callerCounts) rows() []callerRow {
	rows := make([]callerRow, 0, len(c.tallies))
	for who, tally := range c.tallies {
		row := callerRow{Scope: who.Scope, Day: who.day, DayEnd: who.dayEnd, Kind: model.ByAddress, Tally: *tally}
		switch {
		case who.isUser:
			row.Kind, row.Name = model.ByUser, who.user
		case who.address.Is4():
			row.Name = who.address.String()
		default:
			row.Name = limiter.Network(who.address).String()
		}
		rows = append(rows, row)
	}
	return rows
}
