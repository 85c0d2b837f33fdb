package model

import "github.com/quotaline/quotaline/limiter"

// Measure is the unit of a rule's amounts. The zero Measure is requests or cost.
type Measure struct {
	Unit     string   `json:"unit,omitempty" doc:"The unit that the rule counts, unless it counts requests or cost"`
	Currency Currency `json:"currency,omitempty" doc:"Present if the amounts are money, in millionths of this currency"`
}

// Measure returns the measure of one of the plan's rules, a key's budget or the balance. The currency
// must be the installation's, because a spend budget is money even on a plan without prices.
func (p *Plan) Measure(rule string, currency Currency) Measure {
	switch counts := p.CountsOf(rule); {
	case rule == SpendBudgetRule, rule == BalanceRule, p.IsMoney(counts):
		return Measure{Unit: limiter.UnitSpend, Currency: currency}
	case counts != "" && limiter.IsUnit(counts):
		return Measure{Unit: counts}
	}
	return Measure{}
}

// IsMoney reports whether the amounts are millionths of a currency.
func (m Measure) IsMoney() bool {
	return m.Currency != ""
}

// Format writes an amount exactly, as money or as a number.
func (m Measure) Format(amount int64) string {
	if m.IsMoney() {
		return m.Currency.Format(amount)
	}
	return FormatAmount(amount)
}
