// Package demo provides sample data, and generates traffic that goes through real checks. docs/guides/demo.md describes
// the sample customers.
package demo

import (
	"context"
	_ "embed"
	"math/rand/v2"
	"time"

	"github.com/quotaline/quotaline/internal/check/enforce"
)

//go:embed demo.yaml
var config []byte

// These identify the key that gets no generated traffic, so that a visitor can use up its limit.
const (
	Account = "you"
	Key     = "curl"
	Secret  = "demo-key-for-your-curl"
)

// Traffic sends the clients' checks until ctx ends.
func Traffic(ctx context.Context, enforcer *enforce.Enforcer) {
	const interval = 100 * time.Millisecond
	tick := time.NewTicker(interval)
	defer tick.Stop()
	var result enforce.Result
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			for _, c := range clients {
				for range int(c.rateAt(now)*interval.Seconds() + rand.Float64()) {
					enforcer.Check(ctx, c.check(), &result)
				}
			}
		}
	}
}
