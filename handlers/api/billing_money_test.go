package api_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const twoPricedPlans = `
plans:
  - name: prepaid
    prepaid: true
    prices: &prices
      - {when: {model: large}, each: $0.001, per_million: {in: $3, out: $15}}
      - {when: {model: small}, per_million: {in: $0.075, out: $0.333333}}
    rules: &rules
      - {name: output, counts: out, window: month, included: 50000}
  - {name: invoiced, prices: *prices, rules: *rules}
accounts: [{name: acme, plan: prepaid}]`

// dollarPrices repeats the plans' prices for each check, and for a million of in and of out.
var dollarPrices = map[string][3]string{"large": {"0.001", "3", "15"}, "small": {"0", "0.075", "0.333333"}, "free": {"0", "0", "0"}}

// exactSpend prices a check in rational dollars, and rounds up to a millionth at the end.
func exactSpend(modelName string, in, out int64) int64 {
	dollars := new(big.Rat)
	for i, quantity := range []*big.Rat{big.NewRat(1, 1), big.NewRat(in, 1e6), big.NewRat(out, 1e6)} {
		price, _ := new(big.Rat).SetString(dollarPrices[modelName][i])
		dollars.Add(dollars, price.Mul(price, quantity))
	}
	millionths := dollars.Mul(dollars, big.NewRat(1e6, 1))
	whole, remainder := new(big.Int).QuoRem(millionths.Num(), millionths.Denom(), new(big.Int))
	return whole.Int64() + int64(remainder.Sign())
}

// monthBook is what the independent calculation has for one month.
type monthBook struct {
	spend, drawn, credited, output, toppedUp int64
}

type openStream struct {
	token, model   string
	month          time.Month
	in, out, spend int64
	prepaid        bool
}

// payer uses two instances at random, and keeps its own books.
type payer struct {
	t         *testing.T
	random    *rand.Rand
	instances []*apptest.Instance
	books     map[time.Month]*monthBook
	streams   []openStream
	balance   int64
	prepaid   bool
	refusals  int
}

func TestSpendBalanceAndOverageEqualAnExactCalculation(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, twoPricedPlans)
			p := &payer{t: t, random: rand.New(rand.NewPCG(seed, 15)), instances: []*apptest.Instance{q, q.Peer()}, prepaid: true}
			p.books = map[time.Month]*monthBook{time.March: {}, time.April: {}, time.May: {}}
			steps := append(slices.Repeat([]func(){p.check, p.check, p.settle}, 5), p.credit, p.movePlan, p.topUp)
			p.credit()
			for _, monthEnd := range []string{"2026-03-31T23:59:00Z", "2026-04-30T23:59:00Z"} {
				p.streams = nil // They are too old to settle, and keep their estimates.
				q.Clock.Set(monthEnd)
				for range 120 {
					steps[p.random.IntN(len(steps))]()
					q.Clock.Advance(time.Second)
				}
			}
			p.drain()
			p.verify()
		})
	}
}

func (p *payer) instance() *apptest.Instance { return p.instances[p.random.IntN(len(p.instances))] }

func (p *payer) month() time.Month { return p.instances[0].Clock.Now().Month() }

func (p *payer) charge(month time.Month, spend, output int64, prepaid bool) {
	book := p.books[month]
	book.spend, book.output = book.spend+spend, book.output+output
	if prepaid {
		book.drawn, p.balance = book.drawn+spend, p.balance-spend
	}
}

func (p *payer) check() {
	s := openStream{
		model: []string{"large", "small", "small", "free"}[p.random.IntN(4)], month: p.month(),
		in: p.random.Int64N(9000), out: p.random.Int64N(9000), prepaid: p.prepaid,
	}
	s.spend = exactSpend(s.model, s.in, s.out)
	answer := p.instance().Check(fmt.Sprintf(`{"account": "acme", "labels": {"model": %q}, "units": {"in": %d, "out": %d}, "reserve": %t}`,
		s.model, s.in, s.out, p.random.IntN(3) > 0)).Answer()
	require.Equal(p.t, s.spend, *answer.Spend)
	if p.prepaid && max(s.spend, 1) > p.balance {
		require.Equal(p.t, wire.BalanceExhausted, answer.Reason)
		p.refusals++
		return
	}
	require.True(p.t, answer.Allowed)
	p.charge(s.month, s.spend, s.out, s.prepaid)
	if s.token = answer.Reservation; s.token != "" {
		p.streams = append(p.streams, s)
	}
}

// settle books a refund in the month of its charge, and an excess in the running one.
func (p *payer) settle() {
	if len(p.streams) == 0 {
		return
	}
	i, out := p.random.IntN(len(p.streams)), p.random.Int64N(12_000)
	s := p.streams[i]
	p.streams = slices.Delete(p.streams, i, i+1)
	body := fmt.Sprintf(`{"reservation": %q, "units": {"out": %d}}`, s.token, out)
	p.instance().Do("POST /check/settle", body, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	if out > s.out {
		s.month = p.month()
	}
	p.charge(s.month, exactSpend(s.model, s.in, out)-s.spend, out-s.out, s.prepaid)
}

func (p *payer) credit() {
	cents := []int64{12, 10, 7, -3}[p.random.IntN(4)]
	body := fmt.Sprintf(`{"id": "%d", "amount": "%s USD"}`, p.random.Int64(), big.NewRat(cents, 100).FloatString(2))
	p.instance().API("POST /accounts/acme/credits", body).Expect(http.StatusCreated)
	p.books[p.month()].credited += cents * 10_000
	p.balance += cents * 10_000
	p.sync()
}

func (p *payer) movePlan() {
	p.prepaid = !p.prepaid
	p.instance().API("PATCH /accounts/acme", map[bool]string{true: `{"plan": "prepaid"}`, false: `{"plan": "invoiced"}`}[p.prepaid]).Expect(http.StatusOK)
	p.sync()
}

func (p *payer) topUp() {
	p.instance().API("POST /accounts/acme/top-ups", `{"rule": "output", "amount": 1000}`).Expect(http.StatusOK)
	p.books[p.month()].toppedUp += 1000
}

// drain makes sure that every seed reaches the end of its balance.
func (p *payer) drain() {
	if !p.prepaid {
		p.movePlan()
	}
	for p.refusals == 0 {
		p.check()
	}
}

func (p *payer) sync() {
	for _, q := range p.instances {
		usageOf(q, "/accounts/acme/usage")
	}
}

func (p *payer) verify() {
	p.sync()
	var balance, overages int64
	for _, month := range slices.Sorted(maps.Keys(p.books)) {
		book, line := p.books[month], billingOf(p.instance(), fmt.Sprintf("2026-%02d", month))[0]
		balance += book.credited - book.drawn
		overage := max(book.output-50_000-book.toppedUp, 0)
		overages += overage
		assert.True(p.t, line.Exact, month)
		assert.Equal(p.t, &book.spend, line.Spend, month)
		assert.Equal(p.t, &model.LineBalance{Credited: book.credited, Drawn: book.drawn, Balance: balance}, line.LineBalance, month)
		assert.Equal(p.t, &overage, line.Quotas[0].Overage, month)
	}
	assert.Equal(p.t, p.balance, apptest.Decode[model.Balance](p.instance().API("GET /accounts/acme/balance", "")).Balance)
	assert.Positive(p.t, overages)
}

func TestOverageGoesByTheTermsOfItsPeriod(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: pro, rules: [{name: calls, window: month, included: 100}]}, {name: free}]
accounts: [{name: acme, plan: pro}, {name: leaver, plan: pro}]`)
	q.Check(`{"account": "acme", "cost": 150}`).Expect(http.StatusOK)
	q.Check(`{"account": "leaver", "cost": 130}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	q.API("POST /accounts/acme/top-ups", `{"rule": "calls", "amount": 10}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/leaver", `{"plan": "free"}`).Expect(http.StatusOK)

	q.Clock.Set("2026-04-01T00:00:00Z")
	q.API("PUT /plans/pro", `{"rules": [{"name": "calls", "window": "month", "included": 500}]}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/overrides", `{"rule": "calls", "extra": 7}`).Expect(http.StatusOK)
	assert.EqualValues(t, 507, *billingOf(q, "current")[0].Quotas[0].Included)
	q.API("PATCH /accounts/acme", `{"plan": "free"}`).Expect(http.StatusOK)
	q.API("DELETE /plans/pro", "").Expect(http.StatusNoContent)
	for range 2 {
		lines := billingOf(q, "2026-03")
		assert.Equal(t, []int64{110, 40}, []int64{*lines[0].Quotas[0].Included, *lines[0].Quotas[0].Overage})
		assert.Equal(t, []int64{100, 30}, []int64{*lines[1].Quotas[0].Included, *lines[1].Quotas[0].Overage})
		assert.Nil(t, lines[0].Spend)
		q.Clock.Advance(model.FinalAfter)
	}
}

func TestTokensNeverBecomeMoneyNorMoneyVanish(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: trial, rules: [{name: monthly, counts: tokens, window: month, limit: 50000000}]}
  - {name: paid, prices: [{each: $11}], rules: [{name: monthly, counts: spend, window: month, included: $10}]}
accounts: [{name: acme, plan: trial}]`)
	q.Check(`{"account": "acme", "units": {"tokens": 30000000}}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 5000000}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	assert.Empty(t, apptest.Decode[model.Account](q.API("PATCH /accounts/acme", `{"plan": "paid"}`)).Overrides)
	assert.Zero(t, *billingOf(q, "current")[0].Quotas[0].Overage)

	q.Check(`{"account": "acme"}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	q.API("PUT /plans/paid", "{}").Expect(http.StatusOK)
	line := billingOf(q, "current")[0]
	assert.Equal(t, []int64{11_000_000, 11_000_000, 1_000_000}, []int64{*line.Spend, line.Quotas[0].Used, *line.Quotas[0].Overage})
}

func TestOverageOutlivesAMoveToAnotherQuotaOfTheSameName(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: money, prices: [{each: $27}], rules: [{name: monthly, counts: spend, window: month, included: $20}]}
  - {name: points, rules: [{name: monthly, window: month, included: 100}]}
  - {name: keys, rules: [{name: monthly, window: month, per: key, limit: 100}]}
accounts: [{name: acme, plan: money}]`)
	overages := func(period string) map[string]int64 {
		byName := map[string]int64{}
		for _, quota := range billingOf(q, period)[0].Quotas {
			byName[quota.Rule] = *cmp.Or(quota.Overage, new(int64))
		}
		return byName
	}
	moveTo := func(plan string) {
		q.Clock.Advance(time.Hour)
		q.API("PATCH /accounts/acme", `{"plan": "`+plan+`"}`).Expect(http.StatusOK)
	}
	q.Check(`{"account": "acme"}`).Expect(http.StatusOK)
	moveTo("points")
	assert.Equal(t, map[string]int64{"monthly": 0, "monthly:earlier_spend": 7_000_000}, overages("current"))
	q.Check(`{"account": "acme", "cost": 130}`).Expect(http.StatusOK)
	moveTo("keys")
	assert.Equal(t, map[string]int64{"monthly": 0, "monthly:earlier": 30, "monthly:earlier_spend": 7_000_000}, overages("current"))
	assert.Contains(t, q.API("GET /billing?format=csv", "").Body, ",monthly:earlier_spend_overage")

	q.Clock.Set("2026-04-01T00:00:00Z")
	for range 2 {
		assert.Equal(t, map[string]int64{"monthly": 30, "monthly:earlier_spend": 7_000_000}, overages("2026-03"), "the last one to be charged has the name")
		q.Clock.Advance(model.FinalAfter)
	}
}

func TestTheCSVHasColumnsForMoneyOnceALineHasAny(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, twoPricedPlans)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$1"}`).Expect(http.StatusCreated)
	q.Check(`{"account": "acme", "labels": {"model": "large"}, "units": {"out": 60000}}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/credits", `{"id": "chargeback", "amount": "-$1"}`).Expect(http.StatusCreated)
	rows, err := csv.NewReader(strings.NewReader(q.API("GET /billing?format=csv", "").Body)).ReadAll()
	require.NoError(t, err)
	for column, want := range map[string]string{
		"currency": "USD", "spend": "901000", "credited": "0", "drawn": "901000", "balance": "-901000", "output_included": "50000", "output_overage": "10000",
	} {
		require.Contains(t, rows[0], column)
		assert.Equal(t, want, rows[1][slices.Index(rows[0], column)], column)
	}
}
