package model

import (
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/limiter"
)

// Unit returns what a rule counts, as it follows an amount. In a plan that
// prices no route, a request costs 1 and the two are the same.
func (p *Plan) Unit(r *Rule) string {
	switch {
	case r.Counts != limiter.CountsCost:
		return r.Counts
	case len(p.Costs) > 0:
		return "cost points"
	}
	return limiter.CountsRequests
}

// Sentence reads a rule aloud: "100 requests a minute per key on POST /links".
func (p *Plan) Sentence(r *Rule) string {
	unit := p.Unit(r)
	if r.Limit == 1 && (r.Counts == limiter.CountsCost || r.Counts == limiter.CountsRequests) {
		unit = strings.TrimSuffix(unit, "s")
	}
	per := string(r.Per)
	if r.Per == limiter.PerIP {
		per = "address"
	}
	when := "at once"
	if r.Algorithm != limiter.Concurrency {
		when = r.Window.Phrase()
	}
	sentence := fmt.Sprintf("%s %s %s per %s", FormatAmount(r.Limit), unit, when, per)
	if len(r.Routes) > 0 {
		sentence += " on " + strings.Join(r.Routes, ", ")
	}
	if r.Burst != nil {
		sentence += ", in bursts of up to " + FormatAmount(*r.Burst)
	}
	return sentence
}

// Describe adds to the sentence every field that it leaves out.
func (p *Plan) Describe(r *Rule) string {
	details := strings.ReplaceAll(string(r.Algorithm), "_", " ")
	if r.MaxDelay != "" {
		details += ", delays up to " + r.MaxDelay
	}
	if r.Counts == limiter.CountsRequests && r.Algorithm != limiter.Concurrency {
		details += ", whatever they cost"
	}
	if r.OnFailure != limiter.FailOpen {
		details += ", fails " + string(r.OnFailure)
	}
	if r.Consistency == limiter.Synced || r.Consistency == limiter.Divided {
		details += ", " + string(r.Consistency)
	}
	if r.InShadow() {
		details += ", in shadow"
	}
	return fmt.Sprintf("%s (%s)", p.Sentence(r), details)
}
