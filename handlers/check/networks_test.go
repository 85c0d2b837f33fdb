package check_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func trustingLoopback(i *apptest.Instance) {
	i.Config.TrustedProxies = []string{"127.0.0.0/8", "10.0.0.1"}
}

func from(address string) string { return "X-Forwarded-For: " + address }

func TestABlockAppliesToEveryKindOfCheck(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith("name: hour, limit: 9, window: 1h"), trustingLoopback)
	q.Apply(edge + "\nnetworks: [{cidr: 203.0.113.0/24, action: block}]")
	blocked := from("203.0.113.7")
	for _, response := range []apptest.Response{
		q.Do("GET /check", "", blocked, withKey), q.Do("GET /check", "", blocked), q.Do("GET /check", "", blocked, "X-API-Key: unknown"),
		q.Do("GET /check/ip/edge", "", blocked), q.Do("GET /check/envoy/", "", blocked, withKey),
		q.Check(with(`"ip": "203.0.113.7"`)), q.Check(`{"plan": "edge", "ip": "203.0.113.7", "peek": true}`),
	} {
		assert.JSONEq(t, `{"allowed": false, "title": "Forbidden", "status": 403, "reason": "address_blocked", "detail": "the address is blocked: 203.0.113.7"}`,
			response.Expect(http.StatusForbidden).Body)
	}
	assert.Equal(t, "1", q.Do("GET /check", "", from("203.0.114.7"), withKey).Expect(http.StatusOK).Header.Get(wire.HeaderUsed))
	assert.Contains(t, q.API("GET /usage", "").Body, `"allowed":1,"refused":0`)
}

func TestTheLongestPrefixThatHasNotExpiredWins(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith()+`networks:
  - {cidr: 10.0.0.0/8, action: block}
  - {cidr: 10.1.0.0/16, action: exempt, expires_at: "2026-03-10 13:00"}
  - {cidr: 10.1.2.3, action: block}
  - {cidr: "2001:db8::/32", action: block, expires_at: "2026-03-10 13:00"}`)
	peer := q.Peer()
	passing := func(q *apptest.Instance) (passes []bool) {
		for _, address := range []string{"10.0.0.1", "10.1.0.1", "10.1.2.3", "2001:db8::1", "11.0.0.1"} {
			passes = append(passes, q.Check(with(`"ip": "`+address+`"`)).Status == http.StatusOK)
		}
		return passes
	}
	assert.Equal(t, []bool{false, true, false, false, true}, passing(peer))
	q.Clock.Advance(time.Hour)
	assert.Equal(t, []bool{false, false, false, true, true}, passing(peer))

	wide := apptest.Decode[struct{ Items []model.Network }](q.API("GET /networks?search=10.9.9.9", "")).Items[0]
	q.API(fmt.Sprint("DELETE /networks/", wide.ID), "").Expect(http.StatusNoContent)
	assert.Equal(t, []bool{true, true, false, true, true}, passing(q))
	q.API("POST /networks", `{"cidr": "2001:db8::/32", "action": "block"}`).Expect(http.StatusCreated)
	apptest.Eventually(t, "the peer follows", func() bool { return fmt.Sprint(passing(peer)) == "[true true false false true]" })
}

const perAddressAndKey = `
plans:
  - name: basic
    rules:
      - {name: address, limit: 1, window: 1h, per: ip}
      - {name: slots, limit: 1, algorithm: concurrency, per: ip, routes: [/stream]}
      - {name: hour, limit: 50, window: 1h}
accounts: [{name: acme, plan: basic, keys: [{name: first, secret: ` + firstKey + `}]}]
networks: [{cidr: 0.0.0.0/0, action: exempt}]`

func TestAnExemptAddressSkipsOnlyTheRulesPerAddress(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, perAddressAndKey, trustingLoopback)
	reserved := q.Check(with(`"ip": "192.0.2.1", "route": "/stream", "reserve": true`)).Expect(http.StatusOK).Answer()
	q.Do("POST /check/settle", `{"reservation": "`+reserved.Reservation+`", "cost": 9}`, withToken).Expect(http.StatusOK)
	assert.Equal(t, "10", q.Do("GET /check", "", withKey, from("192.0.2.1")).Expect(http.StatusOK).Header.Get(wire.HeaderUsed))
	assert.Equal(t, 40, q.Passes(41, with(`"ip": "192.0.2.1"`)))
	assert.Contains(t, q.API("GET /accounts/acme/usage?ip=192.0.2.1", "").Body, `{"name":"address","limit":1,"used":0`)

	q.Apply(edge)
	assert.JSONEq(t, `{"allowed": true, "plan": "edge"}`, q.Do("GET /check/ip/edge", "", from("192.0.2.1")).Body)
}

func TestAProxyIsNeverExempt(t *testing.T) {
	t.Parallel()
	untrusting := apptest.Start(t, perAddressAndKey)
	trusting := untrusting.Peer(trustingLoopback)
	isExempt := func(q *apptest.Instance, headers ...string) bool {
		return q.Do("GET /check", "", append(headers, withKey)...).Header.Get(wire.HeaderResource) == "hour"
	}
	assert.True(t, isExempt(untrusting))
	for _, header := range []string{from("192.0.2.1"), "Forwarded: for=192.0.2.1", "X-Real-IP: 192.0.2.1", forwardedURI("/")} {
		assert.False(t, isExempt(untrusting, header), header)
	}
	assert.True(t, isExempt(trusting, from("192.0.2.1, 10.0.0.1"), forwardedURI("/")))
	assert.False(t, isExempt(trusting))
	for _, hops := range []string{"10.0.0.1", "unknown", "192.0.2.1, 10.0.0.2", "192.0.2.1, 198.51.100.7"} {
		assert.False(t, isExempt(trusting, from(hops)), hops)
	}
	assert.Equal(t, "address", trusting.Check(with(`"ip": "10.0.0.1"`)).Answer().Rule)
}
