package main

import (
	"context"
	"fmt"
	"math/big"
	"strings"

	"github.com/stripe/stripe-go/v85"
)

// creditPayment adds a payment to its customer's balance. Quotaline credits each id once, and rejects
// any currency but its own.
func (h *handler) creditPayment(ctx context.Context, payment *stripe.PaymentIntent, _ version) error {
	switch {
	case payment.Metadata["purpose"] != "credit": // The invoices of a subscription are paid by PaymentIntents too.
		return nil
	case payment.Customer == nil:
		return fmt.Errorf("%w: the payment %s has no customer", errUnusable, payment.ID)
	}
	name, err := h.accountOf(ctx, payment.Customer.ID, payment.Metadata)
	if err != nil {
		return err
	}
	paid := credit{ID: payment.ID, Amount: formatMoney(payment.AmountReceived, payment.Currency), Note: "Payment"}
	return unusableIfInvalid(h.quotaline.addCredit(ctx, name, paid))
}

// formatMoney writes one of Stripe's amounts in whole units with its currency, as in "20.000000 USD".
func formatMoney(amount int64, currency stripe.Currency) string {
	const quotalineDecimals = 6
	return big.NewRat(amount, minorUnits(currency)).FloatString(quotalineDecimals) + " " + strings.ToUpper(string(currency))
}

// minorUnits returns the amount that stands for one unit of a currency in Stripe's API. This differs from
// ISO 4217: ISK and UGX have no decimals, but Stripe still counts them in hundredths.
// See https://docs.stripe.com/currencies.
func minorUnits(currency stripe.Currency) int64 {
	switch currency {
	case "bif", "clp", "djf", "gnf", "jpy", "kmf", "krw", "mga", "pyg", "rwf", "vnd", "vuv", "xaf", "xof", "xpf":
		return 1
	case "bhd", "jod", "kwd", "omr", "tnd":
		return 1000
	default:
		return 100
	}
}
