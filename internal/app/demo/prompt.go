package demo

import (
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const (
	modelLabel   = "model"
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
)

// prompt is a client's average request to a language model.
type prompt struct {
	model         string
	input, output float64 // in tokens
}

func (p *prompt) labels() map[string]string {
	return map[string]string{modelLabel: p.model}
}

func (p *prompt) checkUnits() map[string]wire.UnitAmount {
	return map[string]wire.UnitAmount{inputTokens: {Amount: wire.Amount(vary(p.input))}, outputTokens: {Amount: wire.Amount(vary(p.output))}}
}

// unitsOf returns the tokens of some requests, and what they spend on a plan.
func (p *prompt) unitsOf(requests int64, plan *model.Plan) map[string]int64 {
	price := plan.Prices[slices.IndexFunc(plan.Prices, func(price model.Price) bool { return slices.Contains(price.When[modelLabel], p.model) })]
	input, output := vary(p.input)*requests, vary(p.output)*requests
	pricing := limiter.Pricing{Units: []limiter.PricedUnit{
		{Amount: input, PerMillion: price.PerMillion[inputTokens]},
		{Amount: output, PerMillion: price.PerMillion[outputTokens]},
	}}
	return map[string]int64{inputTokens: input, outputTokens: output, limiter.UnitSpend: pricing.Spend()}
}
