package memstore_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func ExampleWithCapacity() {
	plan, err := limiter.NewPlan("site", []limiter.Rule{{Name: "hour", Limit: 10, Window: time.Hour}})
	if err != nil {
		log.Fatal(err)
	}
	store := memstore.New(memstore.WithCapacity(100))
	limits := limiter.New(store)
	for user := range 1000 {
		request := limiter.Request{Plan: plan, Subject: limiter.Subject{User: fmt.Sprint(user)}}
		if _, err := limits.Check(context.Background(), request); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(store.Len(), "records")
	// Output: 100 records
}
