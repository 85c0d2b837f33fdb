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
	clock := func() time.Time { return time.Date(2027, 1, 1, 12, 0, 45, 0, time.UTC) }
	limits := limiter.New(memstore.New(), limiter.WithClock(clock))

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
