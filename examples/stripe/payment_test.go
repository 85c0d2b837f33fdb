package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func payment(id string, amount int64, currency string) string {
	return event("payment_intent.succeeded", 0, fmt.Sprintf(`{"id": %q, "object": "payment_intent", "customer": "cus_1",
		"amount_received": %d, "currency": %q, "metadata": {"purpose": "credit"}}`, id, amount, currency))
}

func (f *fixture) balance() int64 {
	return apptest.Decode[model.Balance](f.API("GET /accounts/cus_1/balance", "").Expect(http.StatusOK)).Balance
}

func TestAPaymentDeliveredFiveTimesAtOnceCreditsOnce(t *testing.T) {
	f := start(t)
	f.deliverAtOnce(slices.Repeat([]string{payment("pi_1", 1999, "usd")}, 5)...)
	credits := apptest.Decode[struct{ Items []model.Credit }](f.API("GET /accounts/cus_1/credits", "")).Items
	require.Len(t, credits, 1)
	assert.Equal(t, "pi_1", credits[0].ID)
	assert.EqualValues(t, 19_990_000, f.balance())

	f.deliver(payment("pi_2", 1999, "usd"))
	assert.EqualValues(t, 39_980_000, f.balance())
}

func TestAmountsAreInStripesMinorUnits(t *testing.T) {
	for currency, millionths := range map[string]int64{"eur": 52_000_000, "jpy": 5_200_000_000, "isk": 52_000_000, "kwd": 5_200_000} {
		t.Run(currency, func(t *testing.T) {
			f := start(t)
			f.API("PATCH /settings", fmt.Sprintf(`{"currency": %q}`, currency)).Expect(http.StatusOK)
			f.deliver(payment("pi_1", 5200, currency))
			assert.Equal(t, millionths, f.balance(), f.log.String())
		})
	}
}

func TestAPaymentThatCannotBeCreditedIsNotRetried(t *testing.T) {
	f := start(t)
	f.deliver(strings.Replace(payment("pi_invoice", 2000, "usd"), `"purpose": "credit"`, "", 1))
	assert.Empty(t, f.log.String(), "a payment for something else is no error")

	f.deliver(payment("pi_euros", 2000, "eur"), strings.Replace(payment("pi_guest", 2000, "usd"), `"cus_1"`, "null", 1))
	assert.Regexp(t, `ERROR.*is in EUR.*\n.*ERROR.*pi_guest has no customer`, f.log.String())
	assert.Zero(t, f.balance())
}
