package limiter

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/quotaline/quotaline/internal/route"
)

// UnitSpend is the unit in which a plan with prices counts money: millionths of the currency.
const UnitSpend = "spend"

// MaxPricedUnits is the most distinct units that a plan's prices may name.
const MaxPricedUnits = 32

const million = 1_000_000

// Price says what some requests spend, in millionths of the currency: Each, plus each unit at its
// price for a million. The sum is rounded up once.
type Price struct {
	// When and Route pick the requests. A price without either matches every request. As with a
	// [Cost], a path that servers read in different ways gets the highest price of any reading.
	When  Selector
	Route string

	Each       int64
	PerMillion map[string]int64
}

// Pricing is how a request was priced, and so how its settlement will be.
type Pricing struct {
	// Each is the whole spend of a request that brought its own.
	Each  int64
	Units []PricedUnit
	// Prepaid says that the spend was drawn from the account's balance.
	Prepaid bool
}

// PricedUnit is a request's amount of a unit, and that unit's price.
type PricedUnit struct {
	Name               string
	Amount, PerMillion int64
}

type compiledPrice struct {
	when    conditions
	pattern *route.Pattern // nil if the price has no route
	each    int64
	units   []PricedUnit // without amounts
}

// WithPrices returns a copy of the plan with these prices. The first that matches a request gives its
// amount of [UnitSpend], unless the request has that unit itself. Any other request is free. A rule that
// counts that unit never shares a counter with one that counts anything else. The error is a [*FieldError].
func (p *Plan) WithPrices(prices ...Price) (*Plan, error) {
	plan := *p
	plan.prices, plan.meteredUnits = nil, slices.Clone(p.meteredUnits)
	names := map[string]bool{}
	for i := range prices {
		compiled, err := prices[i].compile()
		if err != nil {
			return nil, fieldError(fmt.Sprintf("prices[%d].%s", i, err.Field), err.Problem)
		}
		plan.prices = append(plan.prices, compiled)
		plan.addMeteredUnit(UnitSpend)
		for _, unit := range compiled.units {
			plan.addMeteredUnit(unit.Name)
			names[unit.Name] = true
		}
		if len(names) > MaxPricedUnits {
			return nil, fieldError("prices", fmt.Sprintf("at most %d different units can have a price", MaxPricedUnits))
		}
	}
	plan.prepaid = p.prepaid && plan.isPriced()
	plan.rules = slices.Clone(p.rules)
	for i := range plan.rules {
		if rule := &plan.rules[i]; rule.Counts == UnitSpend {
			rule.isMoney = plan.isPriced()
			rule.counter, rule.meterFigure = newCounter(&rule.Rule), quotaFigure(&rule.Rule)
		}
	}
	return &plan, nil
}

func (p *Plan) isPriced() bool { return len(p.prices) > 0 }

func (p *Price) compile() (compiledPrice, *FieldError) {
	compiled := compiledPrice{when: p.When.compile(), each: p.Each}
	if p.Route != "" {
		pattern, err := route.ParsePattern(p.Route)
		if err != nil {
			return compiled, fieldError("route", err.Error())
		}
		compiled.pattern = &pattern
	}
	for _, name := range slices.Sorted(maps.Keys(p.PerMillion)) {
		if validateName("", name) != nil || !IsUnit(name) || name == UnitSpend {
			return compiled, fieldError("per_million", fmt.Sprintf(`%.80q is not a unit that can have a price; to price a request, use "each"`, name))
		}
		if err := validateAmount("per_million."+name, p.PerMillion[name]); err != nil {
			return compiled, err
		}
		compiled.units = append(compiled.units, PricedUnit{Name: name, PerMillion: p.PerMillion[name]})
	}
	if err := p.When.validate(); err != nil {
		return compiled, err
	}
	return compiled, validateAmount("each", p.Each)
}

// price sets the evaluation's pricing and spend.
func (e *evaluation) price(r *Request, readings []route.Route) error {
	e.pricing = Pricing{Units: e.pricing.Units[:0], Prepaid: r.Plan.prepaid}
	if own, given := r.Units[UnitSpend]; given {
		e.pricing.Each, e.spend = own, own
		return nil
	}
	var highest *compiledPrice
	consider := func(price *compiledPrice) {
		if price == nil || price == highest {
			return
		}
		if spend := spendOf(price.each, price.units, r.Units); highest == nil || spend > e.spend {
			highest, e.spend = price, spend
		}
	}
	for _, reading := range readings {
		// A server that ignores case may match an earlier pattern than one that does not.
		consider(r.Plan.findPrice(r.Labels, reading, true))
		consider(r.Plan.findPrice(r.Labels, reading, false))
	}
	if highest != nil {
		e.pricing.Each = highest.each
		for _, unit := range highest.units {
			unit.Amount = r.Units[unit.Name]
			e.pricing.Units = append(e.pricing.Units, unit)
		}
	}
	return checkSpend(e.spend)
}

func (p *Plan) findPrice(labels map[string]string, r route.Route, ignoreCase bool) *compiledPrice {
	for i := range p.prices {
		price := &p.prices[i]
		switch {
		case !price.when.match(labels):
		case price.pattern == nil, ignoreCase && price.pattern.MatchesFold(r), price.pattern.Matches(r):
			return price
		}
	}
	return nil
}

// spendOf prices the units, at the given amounts where there are any and otherwise at their own.
// A price and an amount can each be 10^12, so the products are summed in 128 bits.
func spendOf(each int64, units []PricedUnit, amounts map[string]int64) int64 {
	var high, low uint64 = 0, million - 1 // This rounds the quotient up.
	for _, unit := range units {
		if amount, given := amounts[unit.Name]; given {
			unit.Amount = amount
		}
		productHigh, productLow := bits.Mul64(uint64(unit.Amount), uint64(unit.PerMillion))
		var carry uint64
		low, carry = bits.Add64(low, productLow, 0)
		high += productHigh + carry
	}
	if high > 0 || low/million > MaxAmount {
		return MaxAmount + 1
	}
	return each + int64(low/million)
}

func checkSpend(spend int64) error {
	if spend > MaxAmount {
		return fieldError("units", "would spend more than 1,000,000 in the currency, which is the most for one check")
	}
	return nil
}

func (p *Pricing) clone() *Pricing {
	return &Pricing{Each: p.Each, Units: slices.Clone(p.Units), Prepaid: p.Prepaid}
}

// Spend returns what the request spent when it was reserved.
func (p *Pricing) Spend() int64 {
	return spendOf(p.Each, p.Units, nil)
}

// withFinalSpend returns a settlement's units with [UnitSpend] among them.
func (p *Pricing) withFinalSpend(final map[string]int64) (map[string]int64, error) {
	units := map[string]int64{UnitSpend: spendOf(p.Each, p.Units, final)}
	maps.Copy(units, final)
	return units, checkSpend(units[UnitSpend])
}
