package redisstore_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

// Two limiters, as two processes would have them, enforce one limit.
func Example() {
	url, stop := startRedis() // such as redis://127.0.0.1:6379
	defer stop()
	plan, err := limiter.NewPlan("api", []limiter.Rule{{Name: "hour", Limit: 1, Window: time.Hour, Algorithm: limiter.SlidingLog}})
	must(err)

	for range 2 {
		store, err := redisstore.Open(url, redisstore.WithTimeout(time.Minute))
		must(err)
		decision, err := limiter.New(store).Check(context.Background(), limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme"}})
		must(err)
		fmt.Println("allowed:", decision.Allowed)
		must(store.Close())
	}
	// Output:
	// allowed: true
	// allowed: false
}

func startRedis() (url string, stop func()) {
	folder, err := os.MkdirTemp("/tmp", "quotaline-test-")
	must(err)
	server, err := embedded.StartRedis(context.Background(), folder, slog.Default())
	must(err)
	return server.URL, func() {
		server.Stop()
		must(os.RemoveAll(folder))
	}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
