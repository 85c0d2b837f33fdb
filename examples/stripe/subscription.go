package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stripe/stripe-go/v85"
)

// subscriptionKey is the entry of an account's metadata that holds its [subscriptionState].
const subscriptionKey = "stripe_subscription"

// updatePlan puts a customer's account on the plan that the metadata of a subscription's price names.
func (h *handler) updatePlan(ctx context.Context, subscription *stripe.Subscription, v version) error {
	seen, isRelevant := snapshotOf(subscription, v)
	switch {
	case !isRelevant:
		return nil
	case !slices.Contains(h.plans, seen.Plan):
		return fmt.Errorf("the plan %q of the subscription %s is not in -plans", seen.Plan, subscription.ID)
	}
	name, err := h.accountOf(ctx, subscription.Customer.ID, subscription.Metadata)
	if err != nil {
		return err
	}
	return updateAccount(ctx, h.quotaline, name, func(a *account) *planChange {
		var stored subscriptionState
		_ = json.Unmarshal([]byte(a.Metadata[subscriptionKey]), &stored) // Without a valid entry, the state is empty.
		state := stored.with(seen, h.plans)
		if state == stored {
			return nil
		}
		text, _ := json.Marshal(state) // This type cannot fail to encode.
		a.Metadata[subscriptionKey] = string(text)
		plan, next := state.schedule(h.plans)
		return &planChange{Plan: plan, NextPlan: next, BillingAnchor: timestamp(state.Latest.Anchor), Metadata: a.Metadata}
	})
}

type planChange struct {
	Plan          string            `json:"plan"`
	NextPlan      *nextPlan         `json:"next_plan"` // null cancels a scheduled change
	BillingAnchor string            `json:"billing_anchor"`
	Metadata      map[string]string `json:"metadata"`
}

// snapshotOf reports false for a subscription that was never paid for, or that is to something other than a plan.
func snapshotOf(s *stripe.Subscription, v version) (_ snapshot, isRelevant bool) {
	i := slices.IndexFunc(s.Items.Data, func(item *stripe.SubscriptionItem) bool { return item.Price.Metadata["plan"] != "" })
	if i < 0 || s.Status == stripe.SubscriptionStatusIncomplete || s.Status == stripe.SubscriptionStatusIncompleteExpired {
		return snapshot{}, false
	}
	item := s.Items.Data[i]
	seen := snapshot{
		Period:  period{Subscription: s.Created, Start: item.CurrentPeriodStart},
		Version: v, Plan: item.Price.Metadata["plan"], Anchor: s.BillingCycleAnchor, RenewsAt: item.CurrentPeriodEnd, CancelAt: s.CancelAt,
		IsActive: slices.Contains(activeStatuses, s.Status),
	}
	if s.CancelAtPeriodEnd {
		seen.CancelAt = cmp.Or(s.CancelAt, item.CurrentPeriodEnd)
	}
	return seen, true
}

// activeStatuses give the customer their plan. While one is past due, Stripe is still trying to collect.
var activeStatuses = []stripe.SubscriptionStatus{
	stripe.SubscriptionStatusTrialing, stripe.SubscriptionStatusActive, stripe.SubscriptionStatusPastDue,
}
