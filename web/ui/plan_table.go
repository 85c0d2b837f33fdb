package ui

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// PlanTable compares plans. Rules that count the same thing share a row, whatever their names.
type PlanTable struct {
	// Plans starts with the account's own.
	Plans                             []*model.Plan
	quotas, rateLimits, prices, costs planRows
}

type planRows []planRow

// planRow has a cell for each plan.
type planRow struct {
	label string
	cells []planCell
}

// planCell has a plan's rules of one kind, or else a text. It is empty if the plan has nothing of the kind.
type planCell struct {
	rules []*model.Rule
	text  string
}

// NewPlanTable starts with the current plan. The others are sorted, smallest first, by their allowance in
// the row of the current plan's first quota, or else of its first rule.
func NewPlanTable(current *model.Plan, listed []model.PlanVersion) PlanTable {
	t := PlanTable{Plans: []*model.Plan{current}}
	for i := range listed {
		if listed[i].Name != current.Name {
			t.Plans = append(t.Plans, &listed[i].Plan)
		}
	}
	if len(current.Rules) > 0 {
		firstQuota := slices.IndexFunc(current.Rules, func(r model.Rule) bool { return r.IsQuota() })
		sortRow := t.ruleLabel(current, &current.Rules[max(firstQuota, 0)])
		slices.SortStableFunc(t.Plans[1:], func(a, b *model.Plan) int {
			return cmp.Compare(t.allowanceOf(a, sortRow), t.allowanceOf(b, sortRow))
		})
	}
	for column, plan := range t.Plans {
		t.addRules(column, plan)
		t.addPrices(column, plan)
	}
	t.addDefaults()
	return t
}

func (t *PlanTable) allowanceOf(plan *model.Plan, label string) int64 {
	if i := slices.IndexFunc(plan.Rules, func(r model.Rule) bool { return t.ruleLabel(plan, &r) == label }); i >= 0 {
		return plan.Rules[i].Allowance()
	}
	return math.MaxInt64
}

// cell returns a plan's cell in the row with a label. It adds the row if that is missing.
func (t *PlanTable) cell(rows *planRows, label string, column int) *planCell {
	i := slices.IndexFunc(*rows, func(row planRow) bool { return row.label == label })
	if i < 0 {
		i = len(*rows)
		*rows = append(*rows, planRow{label: label, cells: make([]planCell, len(t.Plans))})
	}
	return &(*rows)[i].cells[column]
}

func (t *PlanTable) addRules(column int, plan *model.Plan) {
	for i := range plan.Rules {
		rule, rows := &plan.Rules[i], &t.rateLimits
		if rule.IsQuota() {
			rows = &t.quotas
		}
		cell := t.cell(rows, t.ruleLabel(plan, rule), column)
		cell.rules = append(cell.rules, rule)
	}
}

func (t *PlanTable) addPrices(column int, plan *model.Plan) {
	for i, price := range plan.Prices {
		if !price.MatchesAll() {
			t.cell(&t.prices, PriceHeading(i, &price), column).text = describe.Price(plan.Currency, &price)
		}
	}
	for _, cost := range plan.Costs {
		cell := t.cell(&t.costs, cost.Route, column)
		cell.text = cmp.Or(cell.text, Count(cost.Cost, "point")) // The first match wins.
	}
}

// addDefaults ends the prices and the costs with those of the requests that match no other row.
func (t *PlanTable) addDefaults() {
	const others = "Any other request"
	priceLabel, hasCosts := others, len(t.costs) > 0
	if len(t.prices) == 0 {
		priceLabel = "Every request"
	}
	for column, plan := range t.Plans {
		if plan.IsPriced() {
			price := &plan.Prices[len(plan.Prices)-1]
			if !price.MatchesAll() {
				price = &model.Price{}
			}
			t.cell(&t.prices, priceLabel, column).text = describe.Price(plan.Currency, price)
		}
		if hasCosts {
			t.cell(&t.costs, others, column).text = Count(1, "point")
		}
	}
	for column, plan := range t.Plans {
		if plan.Prepaid {
			t.cell(&t.prices, "Payment", column).text = "Prepaid, from a balance"
		}
	}
}

// ruleLabel describes a rule without its amounts: "Requests a minute per key on GET /maps/*".
func (t *PlanTable) ruleLabel(plan *model.Plan, rule *model.Rule) string {
	noun := "spend"
	if !plan.IsMoney(rule.Counts) {
		_, noun, _ = strings.Cut(describe.Amount(plan, rule, 0), " ") // "0 requests" gives "requests".
	}
	// A plan without route costs counts a point for each request, so it can share the rows of those that have some.
	if rule.Counts == limiter.CountsCost && slices.ContainsFunc(t.Plans, func(p *model.Plan) bool { return len(p.Costs) > 0 }) {
		noun = "points"
	}
	when, per := "at once", string(rule.Per)
	if rule.Algorithm != limiter.Concurrency {
		when = describe.Window(rule.Window)
	}
	if rule.Per == limiter.PerIP {
		per = "address"
	}
	if rule.By != "" {
		per += " and " + describe.Unit(rule.By)
	}
	label := noun + " " + when + " per " + per
	if len(rule.Routes) > 0 {
		label += " on " + strings.Join(slices.Sorted(slices.Values(rule.Routes)), ", ")
	}
	if len(rule.When) > 0 {
		label += " " + describe.Selector(rule.When)
	}
	return upperFirst(label)
}

// HasGaps reports whether a plan lacks something that another has.
func (t *PlanTable) HasGaps() bool {
	return slices.ContainsFunc(slices.Concat(t.quotas, t.rateLimits, t.prices, t.costs), func(row planRow) bool {
		return slices.ContainsFunc(row.cells, planCell.isEmpty)
	})
}

func (c planCell) isEmpty() bool {
	return len(c.rules) == 0 && c.text == ""
}
