package demo

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const (
	answerRoute  = "POST /answers"
	modelLabel   = "model"
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
)

// modelClient is a simulated program that calls a language model. It stays within its plan's limits.
type modelClient struct {
	client
	model         string
	input, output float64 // the tokens of an average request
	days          int     // how long it has been calling
}

var modelClients = []modelClient{
	{client{account: prepaidAccount, key: "chat", perSecond: 0.6}, "wren", 700, 200, historyDays},
	{client{account: prepaidAccount, key: "chat", perSecond: 0.08}, "heron", 900, 250, historyDays},
	{client{account: prepaidAccount, key: "notebook", perSecond: 0.004}, "condor", 1200, 400, historyDays},
	{client{account: overageAccount, key: "claims", perSecond: 0.05}, "heron", 800, 200, historyDays},
	{client{account: trialAccount, key: "prototype", perSecond: 0.02}, "wren", 500, 150, trialDaysUsed},
}

// vary returns a random amount within a fifth of the mean. It rounds up or down by chance, which keeps a small mean.
func vary(mean float64) int64 {
	return int64(mean*(0.8+0.4*rand.Float64()) + rand.Float64())
}

func (c modelClient) check() *wire.Check {
	return &wire.Check{
		Key: c.secret(), Route: answerRoute, Labels: map[string]string{modelLabel: c.model},
		Units: map[string]wire.UnitAmount{inputTokens: {Amount: wire.Amount(vary(c.input))}, outputTokens: {Amount: wire.Amount(vary(c.output))}},
	}
}

// unitsOf returns the tokens of some requests, and what they spend on a plan.
func (c modelClient) unitsOf(requests int64, plan *model.Plan) map[string]int64 {
	price := plan.Prices[slices.IndexFunc(plan.Prices, func(p model.Price) bool { return slices.Contains(p.When[modelLabel], c.model) })]
	input, output := vary(c.input)*requests, vary(c.output)*requests
	pricing := limiter.Pricing{Units: []limiter.PricedUnit{
		{Amount: input, PerMillion: price.PerMillion[inputTokens]},
		{Amount: output, PerMillion: price.PerMillion[outputTokens]},
	}}
	return map[string]int64{inputTokens: input, outputTokens: output, limiter.UnitSpend: pricing.Spend()}
}

// meteredAmounts marks a prepaid plan's generated usage as metered. The meter never saw it, so the bill
// takes what was drawn from history, and says that it is not exact.
func meteredAmounts(plan *model.Plan) []limiter.MeterAmount {
	if !plan.Prepaid {
		return nil
	}
	return []limiter.MeterAmount{{Counts: limiter.UnitSpend}}
}

func (h *history) addModels(now time.Time) {
	for at := historyStart(now); at.Before(now); at = at.Add(stepAt(at, now)) {
		for _, c := range modelClients {
			if subject, _ := h.catalog.ByKey(c.secret(), now); !at.Before(now.AddDate(0, 0, -c.days).Truncate(day)) {
				h.addModelUsage(c, subject, at, stepAt(at, now))
			}
		}
	}
}

// stepAt returns how much time one row covers: as much as one bar of the finest chart that shows it.
// Rows with labels and units are slow to store, and the demo should start quickly.
func stepAt(at, now time.Time) time.Duration {
	for _, coarse := range []struct{ step, minAge time.Duration }{{day, 9 * day}, {time.Hour, 26 * time.Hour}, {15 * time.Minute, 2 * time.Hour}} {
		if now.Sub(at) >= coarse.minAge && at.Truncate(coarse.step).Equal(at) {
			return coarse.step
		}
	}
	return time.Minute
}

// addModelUsage adds a client's requests in one step.
func (h *history) addModelUsage(c modelClient, subject catalog.Subject, start time.Time, step time.Duration) {
	var expected float64
	for offset := time.Duration(0); offset < step; offset += time.Minute {
		expected += c.rateAt(start.Add(offset)) * 60
	}
	requests := vary(expected)
	if requests == 0 {
		return
	}
	labels := map[string]string{modelLabel: c.model}
	maps.Copy(labels, subject.Key().Labels)
	h.modelRows = append(h.modelRows, usage.Decision{
		Scope: subject.Scope(), At: start, Periods: subject.Periods(start), Plan: subject.Plan().Name, Version: subject.PlanVersion(),
		Endpoint: h.catalog.Endpoint(subject, answerRoute), Labels: labels,
		Requests: requests, Cost: requests, Units: c.unitsOf(requests, subject.Plan()), Metered: meteredAmounts(subject.Plan()),
	})
}
