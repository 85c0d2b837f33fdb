package limiter_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func Example() {
	plan, err := limiter.NewPlan("free",
		[]limiter.Rule{
			{Name: "minute", Limit: 2, Window: time.Minute, Counts: limiter.CountsRequests},
			{Name: "monthly", Limit: 1000, Period: limiter.Month},
		},
		limiter.Cost{Route: "POST /links", Cost: 5},
	)
	if err != nil {
		log.Fatal(err)
	}
	limits := limiter.New(memstore.New(), limiter.WithClock(noon))

	for range 3 {
		decision, err := limits.Check(context.Background(), limiter.Request{
			Plan:    plan,
			Subject: limiter.Subject{Account: "acme"},
			Route:   "POST /links",
		})
		if err != nil {
			log.Fatal(err)
		}
		if decision.Allowed {
			fmt.Println("allowed, with", decision.Rules[1].Remaining, "left this month")
		} else {
			fmt.Println(decision.Reason, "by", decision.Binding().Rule.Name, "for", decision.RetryAfter)
		}
	}
	// Output:
	// allowed, with 995 left this month
	// allowed, with 990 left this month
	// rate_limited by minute for 15s
}

func ExampleLimiter_Settle() {
	plan, err := limiter.NewPlan("team", []limiter.Rule{
		{Name: "tokens", Limit: 10_000, Period: limiter.Day, Counts: "tokens"},
		{Name: "streams", Limit: 20, Algorithm: limiter.Concurrency},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, limits := context.Background(), limiter.New(memstore.New(), limiter.WithClock(noon))
	request := limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme"}, Units: map[string]int64{"tokens": 4000}}

	decision, err := limits.Check(ctx, request)
	if err != nil || !decision.Allowed {
		log.Fatal("refused: ", err)
	}
	fmt.Println("reserved", decision.Rules[0].Used, "tokens and", decision.Rules[1].Used, "stream")

	if _, err := limits.Settle(ctx, decision.Reservation, limiter.Final{Units: map[string]int64{"tokens": 1234}}); err != nil {
		log.Fatal(err)
	}
	standings, err := limits.Standings(ctx, request)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("spent", standings[0].Used, "tokens, with", standings[1].Used, "streams open")
	// Output:
	// reserved 4000 tokens and 1 stream
	// spent 1234 tokens, with 0 streams open
}

func ExamplePlan_Prepaid() {
	const dollar = 1_000_000 // Money is counted in millionths.
	plan, err := limiter.NewPlan("api", nil)
	if err != nil {
		log.Fatal(err)
	}
	plan, err = plan.WithPrices(
		limiter.Price{When: limiter.Selector{"model": {"large"}}, PerMillion: map[string]int64{"tokens": 15 * dollar}},
		limiter.Price{PerMillion: map[string]int64{"tokens": 1 * dollar}},
	)
	if err != nil {
		log.Fatal(err)
	}
	if plan, err = plan.Prepaid(); err != nil {
		log.Fatal(err)
	}
	ctx, limits := context.Background(), limiter.New(memstore.New())
	if err := limits.SetBalances(ctx, []limiter.Balance{{Account: "acme", Granted: 2 * dollar, Version: 1}}); err != nil {
		log.Fatal(err)
	}

	for _, model := range []string{"large", "large", "small"} {
		decision, err := limits.Check(ctx, limiter.Request{
			Plan:    plan,
			Subject: limiter.Subject{Account: "acme"},
			Labels:  map[string]string{"model": model},
			Units:   map[string]int64{"tokens": 100_000},
		})
		if err != nil {
			log.Fatal(err)
		}
		if balance := decision.Rules[0]; decision.Allowed {
			fmt.Printf("%s: spent $%.2f, with $%.2f left\n", model, float64(decision.Spend)/dollar, float64(balance.Remaining)/dollar)
		} else {
			fmt.Printf("%s: %s\n", model, decision.Reason)
		}
	}
	// Output:
	// large: spent $1.50, with $0.50 left
	// large: balance_exhausted
	// small: spent $0.10, with $0.40 left
}

func noon() time.Time { return time.Date(2027, 1, 1, 12, 0, 45, 0, time.UTC) }
