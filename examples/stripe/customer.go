package main

import (
	"context"
	"slices"
	"strings"

	"github.com/stripe/stripe-go/v85"
)

// These entries of an account's metadata record the latest customer event that was applied.
const (
	customerVersionKey = "stripe_customer_version"
	emailKey           = "stripe_email"
)

type detailsChange struct {
	DisplayName string            `json:"display_name"`
	Emails      []string          `json:"emails"`
	Metadata    map[string]string `json:"metadata"`
}

// updateDetails copies a customer's name and email address. It keeps the addresses that did not come from Stripe.
func (h *handler) updateDetails(ctx context.Context, customer *stripe.Customer, v version) error {
	name, err := h.accountOf(ctx, customer.ID, customer.Metadata)
	if err != nil {
		return err
	}
	return unusableIfInvalid(updateAccount(ctx, h.quotaline, name, func(a *account) *detailsChange {
		if v <= version(a.Metadata[customerVersionKey]) {
			return nil
		}
		emails := slices.DeleteFunc(a.Emails, func(email string) bool { return strings.EqualFold(email, a.Metadata[emailKey]) })
		if customer.Email != "" {
			emails = append(emails, customer.Email)
		}
		a.Metadata[customerVersionKey], a.Metadata[emailKey] = string(v), customer.Email
		return &detailsChange{DisplayName: customer.Name, Emails: emails, Metadata: a.Metadata}
	}))
}
