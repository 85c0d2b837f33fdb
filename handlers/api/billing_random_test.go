package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const twoBilledPlans = `
plans:
  - name: small
    rules:
      - {name: monthly, limit: 400, window: month}
      - {name: tokens, limit: 1000000, window: month, per: key, counts: tokens}
  - name: large
    rules:
      - {name: monthly, limit: 100000, window: month}
      - {name: tokens, limit: 1000000, window: month, per: key, counts: tokens}
accounts: [{name: acme, plan: small, keys: [{name: a, secret: the-secret-of-key-0}, {name: b, secret: the-secret-of-key-1}]}]`

// charge is an entry of the naive bill, which is a list of everything that was charged and when.
type charge struct {
	at                             time.Time
	allowed, refused, cost, tokens int64
}

type openReservation struct {
	charge
	token string
}

// customer uses two instances at random, and keeps the naive bill.
type customer struct {
	t            *testing.T
	random       *rand.Rand
	instances    []*apptest.Instance
	charges      []charge
	reservations []openReservation
	moves        []model.PlanSpan // with only Plan and From
	lastCheck    string
	lastCheckAt  time.Time
}

func TestTheBillEqualsANaiveOneForRandomUse(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, twoBilledPlans)
			c := &customer{t: t, random: rand.New(rand.NewPCG(seed, 14)), instances: []*apptest.Instance{q, q.Peer()}}
			c.moves = []model.PlanSpan{{Plan: "small"}}
			steps := []func(){
				c.check, c.check, c.check, c.check, c.check, c.repeat, c.repeat, c.settle, c.settle, c.settle,
				c.movePlan, c.changeCalendar, c.wait, c.approachTheEnd, c.loseHistory,
			}
			for range 150 {
				steps[c.random.IntN(len(steps))]()
			}
			c.verify()
		})
	}
}

func (c *customer) instance() *apptest.Instance { return c.instances[c.random.IntN(len(c.instances))] }

func (c *customer) now() time.Time { return c.instances[0].Clock.Now() }

// sync brings each instance's catalog and history up to date.
func (c *customer) sync() {
	for _, q := range c.instances {
		usageOf(q, "/accounts/acme/usage")
	}
}

func (c *customer) runningLine() model.BillingLine {
	c.sync()
	return billingOf(c.instance(), "current")[0]
}

func (c *customer) check() {
	if refused := c.tryCheck(); refused {
		c.charges = append(c.charges, charge{at: c.now(), refused: 1})
	}
}

func (c *customer) tryCheck() (refused bool) {
	made := charge{at: c.now(), allowed: 1, cost: c.random.Int64N(100), tokens: c.random.Int64N(3) * 500}
	body := fmt.Sprintf(`{"key": "the-secret-of-key-%d", "cost": %d, "units": {"tokens": %d}, "reserve": %t, "ttl_ms": 86400000, "idempotency_key": "%d"}`,
		c.random.IntN(2), made.cost, made.tokens, c.random.IntN(2) == 0, c.random.Int64())
	answer := c.instance().Check(body).Answer()
	if !answer.Allowed {
		return true
	}
	c.charges, c.lastCheck, c.lastCheckAt = append(c.charges, made), body, made.at
	if answer.Reservation != "" {
		c.reservations = append(c.reservations, openReservation{made, answer.Reservation})
	}
	return false
}

// repeat also goes on with the repeat's reservation, as a caller would whose first answer was lost.
func (c *customer) repeat() {
	if c.lastCheck == "" || c.now().Sub(c.lastCheckAt) >= 5*time.Minute {
		return
	}
	answer := c.instance().Check(c.lastCheck).Expect(http.StatusOK).Answer()
	require.True(c.t, answer.Replayed)
	if answer.Reservation != "" {
		c.reservations[len(c.reservations)-1].token = answer.Reservation
	}
}

// settle picks one of the latest reservations, which may have been settled already.
func (c *customer) settle() {
	if len(c.reservations) == 0 {
		return
	}
	reserved := c.reservations[max(len(c.reservations)-1-c.random.IntN(3), 0)]
	cost, tokens := c.random.Int64N(100), c.random.Int64N(1200)
	body := fmt.Sprintf(`{"reservation": %q, "cost": %d, "units": {"tokens": %d}}`, reserved.token, cost, tokens)
	if answer := c.instance().Do("POST /check/settle", body, "Authorization: Bearer "+apptest.Token).Answer(); answer.Allowed && !answer.Replayed {
		c.charges = append(c.charges,
			charge{at: reserved.at, cost: min(cost-reserved.cost, 0), tokens: min(tokens-reserved.tokens, 0)},
			charge{at: c.now(), cost: max(cost-reserved.cost, 0), tokens: max(tokens-reserved.tokens, 0)})
	}
}

func (c *customer) movePlan() {
	plan := []string{"small", "large"}[c.random.IntN(2)]
	c.instance().API("PATCH /accounts/acme", `{"plan": "`+plan+`"}`).Expect(http.StatusOK)
	c.moves = append(c.moves, model.PlanSpan{Plan: plan, From: c.now()})
	c.sync()
}

func (c *customer) changeCalendar() {
	before := c.runningLine()
	anchor := c.now().Add(time.Duration(c.random.Int64N(30*24*3600)) * time.Second)
	zone := []string{"UTC", "Asia/Kathmandu", "America/Santiago", "Pacific/Kiritimati"}[c.random.IntN(4)]
	c.instance().API("PATCH /accounts/acme", fmt.Sprintf(`{"billing_anchor": %q, "time_zone": %q}`, model.DateTimeOf(anchor), zone)).Expect(http.StatusOK)
	if after := c.runningLine(); before.Tally != (model.Tally{}) {
		require.Equal(c.t, before.BillingTotal, after.BillingTotal, "a running period keeps its end")
	}
}

func (c *customer) wait() {
	c.runningLine() // An export closes the periods that are due, as a job does every hour of real time.
	c.instances[0].Clock.Advance([]time.Duration{time.Second, 2 * time.Second, time.Hour, 9 * 24 * time.Hour}[c.random.IntN(4)])
}

func (c *customer) approachTheEnd() {
	end := c.runningLine().End
	c.instances[0].Clock.Advance(end.Sub(c.now()) - time.Second)
	c.check()
	c.instances[0].Clock.Advance(time.Second)
}

// loseHistory discards what the instances flush for a while, as if they were killed.
func (c *customer) loseHistory() {
	if c.runningLine().Allowed == 0 {
		return // Without any history, a new anchor would apply at once.
	}
	restore := discardUsage(c.t, c.instances[0])
	c.tryCheck()
	if len(c.reservations) > 0 && c.runningLine().Contains(c.reservations[max(len(c.reservations)-3, 0)].at) {
		c.settle()
	}
	c.sync()
	restore()
}

func (c *customer) verify() {
	c.sync()
	var lines []model.BillingLine
	for month := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC); month.Before(c.now().AddDate(0, 1, 0)); month = month.AddDate(0, 1, 0) {
		lines = append(lines, billingOf(c.instance(), string(model.MonthOf(month)))...)
	}
	require.Greater(c.t, len(lines), 3)
	require.True(c.t, lines[0].Contains(c.charges[0].at) || lines[0].Tally == model.Tally{})
	require.True(c.t, lines[len(lines)-1].Contains(c.now()))
	for i, line := range lines {
		if i > 0 {
			require.Equal(c.t, lines[i-1].End, line.Start, "every moment is in exactly one line")
		}
		var want charge
		for _, made := range c.charges {
			if line.Contains(made.at) {
				want = charge{allowed: want.allowed + made.allowed, refused: want.refused + made.refused, cost: want.cost + made.cost, tokens: want.tokens + made.tokens}
			}
		}
		assert.Equal(c.t, want, charge{allowed: line.Allowed, refused: line.Refused, cost: line.Cost, tokens: line.Units["tokens"]}, line.Period)
		assert.Equal(c.t, []int64{want.cost, want.tokens}, []int64{line.Quotas[0].Used, line.Quotas[1].Used}, line.Period)
		assert.True(c.t, line.Exact, "%v: %s", line.Period, line.InexactReason)
		assert.Equal(c.t, !c.now().Before(line.End.Add(72*time.Hour)), line.Final, line.Period)

		later := slices.IndexFunc(c.moves, func(move model.PlanSpan) bool { return !move.From.Before(line.End) })
		if later < 0 {
			later = len(c.moves)
		}
		assert.Equal(c.t, c.moves[later-1].Plan, line.Plan, line.Period)
	}
}
