package simulate

import (
	"maps"
	"net/netip"
	"slices"
)

// gauges holds a gauge for each rule, for those who are active.
type gauges[Who comparable] struct {
	rules   int
	active  map[Who][]gauge
	sweepAt int
}

func newGauges[Who comparable](rules int) *gauges[Who] {
	return &gauges[Who]{rules: rules, active: map[Who][]gauge{}}
}

func (gs *gauges[Who]) of(who Who, now int64) []gauge {
	own, known := gs.active[who]
	if !known {
		gs.sweep(now)
		own = make([]gauge, gs.rules)
		gs.active[who] = own
	}
	return own
}

// sweep drops what has expired, each time that the active have doubled.
func (gs *gauges[Who]) sweep(now int64) {
	if len(gs.active) < gs.sweepAt {
		return
	}
	maps.DeleteFunc(gs.active, func(_ Who, own []gauge) bool {
		return !slices.ContainsFunc(own, func(g gauge) bool { return g.expires > now })
	})
	gs.sweepAt = 2 * len(gs.active)
}

// origin is one of a subject's addresses, as the limiter counts it.
type origin struct {
	subject *Subject
	network netip.Prefix
}

func originOf(subject *Subject, address netip.Addr) origin {
	return origin{subject, netip.PrefixFrom(address, min(address.BitLen(), 64)).Masked()}
}
