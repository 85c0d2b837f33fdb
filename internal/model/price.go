package model

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/quotaline/quotaline/limiter"
)

// MaxPrices is the most prices that a plan may have.
const MaxPrices = 256

// Price says what the checks that it matches spend, in millionths of the currency.
type Price struct {
	When       Selector         `json:"when,omitempty" doc:"The labels of the checks that it matches"`
	Route      string           `json:"route,omitempty" example:"POST /images"`
	Each       int64            `json:"each,omitempty" doc:"The price of a check, in millionths of the currency"`
	PerMillion map[string]int64 `json:"per_million,omitempty" doc:"The price of a million of each unit, in millionths of the currency"`
}

// MatchesAll reports whether the price applies to every check that reaches it.
func (p *Price) MatchesAll() bool {
	return len(p.When) == 0 && p.Route == ""
}

func (p *Price) normalize() (err error) {
	var problems Problems
	p.When, err = p.When.normalize()
	problems.Add("when", err)
	problems.Add("route", CleanText(&p.Route, maxRouteLength))
	p.PerMillion, err = foldNames(p.PerMillion, func(price int64) (int64, error) { return price, checkAmount(price) })
	problems.Add("per_million", err)
	return problems.Err()
}

func (p *Plan) normalizePrices() error {
	var problems Problems
	if len(p.Prices) > MaxPrices {
		return Invalid("prices", fmt.Sprintf("at most %d prices are allowed", MaxPrices))
	}
	p.Prices = append([]Price(nil), p.Prices...)
	for i := range p.Prices {
		price := &p.Prices[i]
		problems.Add(ItemPath("prices", i), price.normalize())
		hides := func(earlier Price) bool {
			return earlier.MatchesAll() || (earlier.Route == price.Route && reflect.DeepEqual(earlier.When, price.When))
		}
		if earlier := slices.IndexFunc(p.Prices[:i], hides); earlier >= 0 && len(problems) == 0 {
			problems.Add(ItemPath("prices", i), fmt.Errorf("can never apply, because prices[%d] matches the same checks first; move it up or remove it", earlier))
		}
	}
	if p.Prepaid && p.Anonymous {
		problems.Add("prepaid", errors.New("cannot be combined with anonymous, because only an account has a balance"))
	}
	if !p.IsPriced() {
		p.Currency = ""
	}
	return problems.Err()
}

// IsPriced reports whether the plan has prices, which makes its unit "spend" money.
func (p *Plan) IsPriced() bool {
	return len(p.Prices) > 0
}

// PricedUnits returns the names of the units that have a price, in order.
func (p *Plan) PricedUnits() (units []string) {
	for _, price := range p.Prices {
		units = slices.AppendSeq(units, maps.Keys(price.PerMillion))
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// IsMoney reports whether a unit, or what a rule counts, is money on this plan.
func (p *Plan) IsMoney(unit string) bool {
	return unit == limiter.UnitSpend && p.IsPriced()
}

// FormatUnit writes an amount of a unit, or of what a rule counts: as money if it is, and otherwise as a number.
func (p *Plan) FormatUnit(unit string, amount int64) string {
	if p.IsMoney(unit) {
		return p.Currency.Format(amount)
	}
	return FormatAmount(amount)
}

// UnitText is like [Plan.FormatUnit], for a config file or a form.
func (p *Plan) UnitText(unit string, amount int64) AmountText {
	if p.IsMoney(unit) {
		return p.Currency.Text(amount)
	}
	return AmountTextOf(amount)
}

func (p *Plan) withPrices(compiled *limiter.Plan) (*limiter.Plan, error) {
	prices := make([]limiter.Price, len(p.Prices))
	for i, price := range p.Prices {
		prices[i] = limiter.Price{When: price.When.limiterSelector(), Route: price.Route, Each: price.Each, PerMillion: price.PerMillion}
	}
	priced, err := compiled.WithPrices(prices...)
	if err != nil || !p.Prepaid {
		return priced, err
	}
	return priced.Prepaid()
}
