package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	day     = 24 * 60 * 60
	renewal = "2026-04-05T09:30:00Z"
)

// subscription describes a monthly subscription of cus_1. By default it is active, in its first month.
type subscription struct {
	plan, status string
	createdAfter int64 // seconds after subscribedAt
	month        int
	cancels      bool
}

func (s subscription) event(change string, seconds int) string {
	return event("customer.subscription."+change, seconds, fmt.Sprintf(`{"id": "sub_%d", "object": "subscription", "customer": "cus_1",
		"created": %[1]d, "billing_cycle_anchor": %[1]d, "status": %q, "cancel_at_period_end": %t, "items": {"data": [
			{"id": "si_1", "price": {"id": "price_support", "metadata": {}}},
			{"id": "si_2", "price": {"id": "price_plan", "metadata": {"plan": %q}}, "current_period_start": %d, "current_period_end": %d}
		]}}`, subscribedAt.Unix()+s.createdAfter, cmp.Or(s.status, "active"), s.cancels, s.plan,
		subscribedAt.AddDate(0, s.month, 0).Unix()+s.createdAfter, subscribedAt.AddDate(0, s.month+1, 0).Unix()+s.createdAfter))
}

// schedule returns the customer's plan, with its next plan if it has one.
func (f *fixture) schedule(customer string) string {
	account := f.account(customer)
	return strings.TrimSuffix(account.Plan+", then "+account.NextPlan.String(), ", then ")
}

func TestADowngradeLeavesThePaidPlanUntilTheRenewal(t *testing.T) {
	f := start(t)
	planOfChecks := func() string { return f.Check(`{"account": "cus_1"}`).Expect(http.StatusOK).Answer().Plan }
	upgrade := subscription{plan: "max"}.event("updated", 10)
	f.deliver(subscription{plan: "pro"}.event("created", 0), upgrade)
	assert.Equal(t, "max", planOfChecks())
	assert.EqualValues(t, "2026-03-05T09:30:00Z", f.account("cus_1").BillingAnchor)

	f.deliver(subscription{plan: "pro"}.event("updated", 20))
	f.Clock.Set("2026-04-05T09:29:59Z")
	assert.Equal(t, "max", planOfChecks())
	f.Clock.Set(renewal)
	assert.Equal(t, "pro", planOfChecks())
	f.deliver(upgrade, subscription{plan: "pro"}.event("updated", 30))
	assert.Equal(t, "pro", f.schedule("cus_1"), "late events of the former period change nothing")
}

func TestTheOrderOfDeliveryDoesNotMatter(t *testing.T) {
	onPro, onMax := subscription{plan: "pro"}, subscription{plan: "max"}
	cancelling, cancelled := subscription{plan: "pro", cancels: true}, subscription{plan: "pro", status: "canceled"}
	for name, story := range map[string]struct {
		events []string
		want   string
	}{
		"paid within a second": {[]string{subscription{plan: "pro", status: "incomplete"}.event("created", 0), onPro.event("updated", 0)}, "pro"},
		"downgraded":           {[]string{onPro.event("created", 0), onMax.event("updated", 1), onPro.event("updated", 2)}, "max, then pro at " + renewal},
		"renewed lower":        {[]string{onMax.event("created", 0), onPro.event("updated", 1), subscription{plan: "pro", month: 1}.event("updated", 31*day)}, "pro"},
		"cancelling":           {[]string{onMax.event("created", 0), onPro.event("updated", 1), cancelling.event("updated", 2)}, "max, then free at " + renewal},
		"reactivated":          {[]string{onPro.event("created", 0), cancelling.event("updated", 1), onPro.event("updated", 2)}, "pro"},
		"cancelled at once":    {[]string{onPro.event("created", 0), onPro.event("updated", 1), cancelled.event("deleted", 1)}, "free"},
		"past due":             {[]string{onPro.event("created", 0), subscription{plan: "pro", status: "past_due"}.event("updated", 1)}, "pro"},
		"unpaid":               {[]string{onPro.event("created", 0), subscription{plan: "pro", status: "unpaid"}.event("updated", 1)}, "free"},
		"replaced":             {[]string{onPro.event("created", 0), subscription{plan: "max", createdAfter: 5}.event("created", 5), cancelled.event("deleted", 9)}, "max"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			for i, order := range permutations(story.events) {
				customer := fmt.Sprint("cus_order", i)
				for _, event := range order {
					f.deliver(strings.Replace(event, "cus_1", customer, 1))
				}
				assert.Equal(t, story.want, f.schedule(customer), "order %d", i)
			}
			f.deliverAtOnce(slices.Repeat(story.events, 2)...)
			assert.Equal(t, story.want, f.schedule("cus_1"), "twice each, at once")
		})
	}
}

func permutations(events []string) (orders [][]string) {
	if len(events) == 1 {
		return [][]string{events}
	}
	for i, first := range events {
		for _, rest := range permutations(slices.Concat(events[:i], events[i+1:])) {
			orders = append(orders, append([]string{first}, rest...))
		}
	}
	return orders
}

func TestAnUnknownPlanIsRetriedUntilItExists(t *testing.T) {
	f := start(t)
	f.deliver(subscription{}.event("created", 0))
	assert.Empty(t, f.accounts(""), "a subscription to something other than a plan is ignored")

	created := subscription{plan: "ultra"}.event("created", 0)
	assert.Equal(t, http.StatusServiceUnavailable, f.send(created))
	f.handler.plans = append(f.handler.plans, "ultra")
	assert.Equal(t, http.StatusServiceUnavailable, f.send(created))
	f.Apply("plans: [{name: ultra}]")
	f.deliver(created)
	assert.Equal(t, "ultra", f.schedule("cus_1"))
}
