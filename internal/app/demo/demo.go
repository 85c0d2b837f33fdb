// Package demo provides sample data, and generates traffic that goes through real checks.
package demo

import (
	"context"
	_ "embed"
	"math"
	"math/rand/v2"
	"time"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

//go:embed demo.yaml
var config []byte

// These identify the key that gets no generated traffic, so that a visitor can use up its limit.
const (
	Account = "you"
	Key     = "curl"
	Secret  = "demo-key-for-your-curl"
)

const (
	forecastRoute = "GET /forecast"
	mapRoute      = "GET /maps/radar"
)

// client is a simulated customer's program.
type client struct {
	account, key string
	perSecond    float64
	mapShare     float64 // the fraction of its requests that go to mapRoute, which costs more
}

var clients = []client{
	{"sample-airline", "production", 9, 0.15},
	{"sample-airline", "staging", 0.4, 0.1},
	{"sample-farms", "sensors", 1.2, 0},
	{"sample-travel", "website", 6, 0.3},
	{"sample-travel", "mobile", 3, 0.2},
	{"sample-newsroom", "widget", 1.3, 0.3},
}

// rateAt returns the client's requests per second, which vary in weekly, daily and shorter cycles.
func (c client) rateAt(t time.Time) float64 {
	wave := func(period time.Duration) float64 {
		return math.Sin(2*math.Pi*float64(t.Unix())/period.Seconds() + c.perSecond/6)
	}
	return c.perSecond * (1 + 0.35*wave(24*time.Hour)) * (1 + 0.12*wave(7*day)) * (1 + 0.2*wave(23*time.Minute))
}

func (c client) secret() string {
	return "demo-" + c.account + "-" + c.key
}

func (c client) check() *wire.Check {
	check := &wire.Check{Key: c.secret(), Route: forecastRoute}
	if rand.Float64() < c.mapShare {
		check.Route = mapRoute
	}
	return check
}

// Traffic sends the clients' checks until ctx ends.
func Traffic(ctx context.Context, enforcer *enforce.Enforcer) {
	const interval = 100 * time.Millisecond
	tick := time.NewTicker(interval)
	defer tick.Stop()
	var result enforce.Result
	send := func(perSecond float64, check func() *wire.Check) {
		for range int(perSecond*interval.Seconds() + rand.Float64()) {
			enforcer.Check(ctx, check(), &result)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			for _, c := range clients {
				send(c.rateAt(now), c.check)
			}
			for _, c := range modelClients {
				send(c.rateAt(now), c.check)
			}
		}
	}
}
