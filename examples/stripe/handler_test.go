package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"
)

func TestOnlyAnEventThatStripeSignedIsApplied(t *testing.T) {
	f := start(t)
	paid := payment("pi_1", 2000, "usd")
	signedWith := func(secret string, at time.Time) string {
		return webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(paid), Secret: secret, Timestamp: at}).Header
	}
	for name, status := range map[string]int{
		"no signature":        f.post(paid, ""),
		"another secret":      f.post(paid, signedWith("another", time.Now())),
		"an old signature":    f.post(paid, signedWith(secret, time.Now().Add(-time.Hour))),
		"a changed amount":    f.post(payment("pi_1", 9000, "usd"), sign(paid).Header),
		"another API version": f.send(strings.Replace(paid, stripe.APIVersion, "2024-09-30.acacia", 1)),
		"a huge body":         f.send(paid + strings.Repeat(" ", maxEventBytes)),
	} {
		assert.Equal(t, http.StatusBadRequest, status, name)
	}
	f.deliver(event("invoice.paid", 0, `{"id": "in_1", "customer": "cus_1"}`))
	assert.Empty(t, f.accounts(""))
	assert.NotContains(t, f.log.String(), secret)
}

func TestAnEventIsRetriedWhileQuotalineIsAway(t *testing.T) {
	f := start(t)
	paid := payment("pi_1", 2000, "usd")
	f.Stop()
	assert.Equal(t, http.StatusServiceUnavailable, f.send(paid))

	f.Instance = f.Peer()
	f.handler.quotaline.url = f.URL
	f.deliver(paid)
	assert.EqualValues(t, 20_000_000, f.balance())
}
