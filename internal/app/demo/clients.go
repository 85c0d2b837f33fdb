package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	forecastRoute     = "GET /forecast"
	alertsRoute       = "GET /alerts"
	mapRoute          = "GET /maps/radar"
	observationsRoute = "POST /observations"
	answerRoute       = "POST /answers"
)

// client is a simulated program that calls one route. Without an account, it has no key.
type client struct {
	account, key, route string
	perSecond           float64
	// isNew is true if the client started during the current billing period of its account.
	isNew bool
	// surgeEvery is the number of minutes from one surge to the next, or 0. Surges cause the everyday 429s.
	surgeEvery int64
	// hasRetryLoop marks the client that causes the spike of 429s.
	hasRetryLoop bool
	callers      callers
	// prompt is set if the client calls a language model.
	prompt *prompt
}

// clients stay within their monthly quotas on any date, except that the farm's new sensors will exhaust its quota.
var clients = []client{
	{account: "sample-airline", key: "production", route: forecastRoute, perSecond: 5.2, callers: airlineServers},
	{account: "sample-airline", key: "production", route: alertsRoute, perSecond: 1.4, callers: airlineServers},
	{account: "sample-airline", key: "production", route: mapRoute, perSecond: 1, callers: airlineServers},
	{account: "sample-airline", key: "staging", route: forecastRoute, perSecond: 0.4, callers: callers{"192.0.2.20", 1, "", 0}},

	{account: farmAccount, key: "sensors", route: observationsRoute, perSecond: 0.5, callers: farmSensors},
	{account: farmAccount, key: "sensors", route: observationsRoute, perSecond: 0.45, callers: farmSensors, isNew: true, hasRetryLoop: true},
	{account: farmAccount, key: "dashboard", route: forecastRoute, perSecond: 0.1, callers: farmOffice},
	{account: farmAccount, key: "dashboard", route: mapRoute, perSecond: 0.04, callers: farmOffice},
	{account: farmAccount, key: "irrigation", route: forecastRoute, perSecond: 0.15, callers: callers{"192.0.2.61", 2, "", 0}},

	{account: "sample-travel", key: "website", route: forecastRoute, perSecond: 4.9, callers: travellers},
	{account: "sample-travel", key: "website", route: mapRoute, perSecond: 1.1, callers: travellers, surgeEvery: 29},
	{account: "sample-travel", key: "mobile", route: forecastRoute, perSecond: 2.4, callers: travellers},
	{account: "sample-travel", key: "mobile", route: mapRoute, perSecond: 0.6, callers: travellers},

	{account: "sample-newsroom", key: "widget", route: alertsRoute, perSecond: 0.15, callers: newsroomServers},
	{account: "sample-newsroom", key: "widget", route: mapRoute, perSecond: 0.12, callers: newsroomServers, surgeEvery: 17},

	{route: forecastRoute, perSecond: 0.03, callers: callers{"198.51.100.100", 120, "", 0}},

	{account: prepaidAccount, key: "chat", route: answerRoute, perSecond: 0.6, callers: studioMembers, prompt: &prompt{"wren", 700, 200}},
	{account: prepaidAccount, key: "chat", route: answerRoute, perSecond: 0.08, callers: studioMembers, prompt: &prompt{"heron", 900, 250}},
	{account: prepaidAccount, key: "notebook", route: answerRoute, perSecond: 0.004, callers: studioMembers, prompt: &prompt{"condor", 1200, 400}},
	{account: overageAccount, key: "claims", route: answerRoute, perSecond: 0.05, callers: callers{"192.0.2.90", 2, "adjuster", 8}, prompt: &prompt{"heron", 800, 200}},
	{account: trialAccount, key: "prototype", route: answerRoute, perSecond: 0.02, callers: callers{"192.0.2.95", 1, "", 0}, prompt: &prompt{"wren", 500, 150}, isNew: true},
}

// rateAt returns the client's requests per second, which vary in weekly, daily and shorter cycles.
func (c *client) rateAt(t time.Time) float64 {
	const surgeFactor = 3
	wave := func(period time.Duration) float64 {
		return math.Sin(2*math.Pi*float64(t.Unix())/period.Seconds() + c.perSecond/6)
	}
	rate := c.perSecond * (1 + 0.35*wave(day)) * (1 + 0.12*wave(7*day)) * (1 + 0.2*wave(23*time.Minute))
	if c.surgeEvery > 0 && t.Unix()/60%c.surgeEvery == 0 {
		rate *= surgeFactor
	}
	return rate
}

func (c *client) secret() string {
	if c.account == "" {
		return ""
	}
	return "demo-" + c.account + "-" + c.key
}

func (c *client) check() *wire.Check {
	caller := c.callers.pick()
	check := &wire.Check{Key: c.secret(), Route: c.route, IP: caller.IP.String(), User: caller.User}
	if c.prompt != nil {
		check.Labels, check.Units = c.prompt.labels(), c.prompt.checkUnits()
	}
	return check
}

// callers are the consecutive addresses and the numbered users that a client's requests come from.
type callers struct {
	firstAddress string
	addresses    int
	userPrefix   string
	users        int
}

var (
	airlineServers  = callers{"192.0.2.10", 4, "", 0}
	farmSensors     = callers{"192.0.2.40", 3, "sensor", 24}
	farmOffice      = callers{"192.0.2.60", 1, "", 0}
	travellers      = callers{"198.51.100.20", 20, "traveller", 20}
	newsroomServers = callers{"192.0.2.70", 2, "", 0}
	studioMembers   = callers{"192.0.2.80", 2, "member", 12}
)

// pick returns a random caller. The first ones are the busiest.
func (c callers) pick() model.Caller {
	skewed := func(n int) int { return int(float64(n) * rand.Float64() * rand.Float64()) }
	address := netip.MustParseAddr(c.firstAddress).As4()
	address[3] += byte(skewed(c.addresses))
	caller := model.Caller{IP: netip.AddrFrom4(address)}
	if c.users > 0 {
		caller.User = fmt.Sprintf("%s-%02d", c.userPrefix, 1+skewed(c.users))
	}
	return caller
}

// vary returns a random amount within a tenth of the mean. It rounds up or down at random, so that a mean below 1 is
// preserved.
func vary(mean float64) int64 {
	return int64(mean*(0.9+0.2*rand.Float64()) + rand.Float64())
}
