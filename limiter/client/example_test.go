package client_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/client"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func Example() {
	plan, err := limiter.NewPlan("partner", []limiter.Rule{
		{Name: "second", Limit: 50, Window: time.Second, Algorithm: limiter.TokenBucket, Burst: 1},
	})
	if err != nil {
		log.Fatal(err)
	}
	pacing := client.WithPacing(limiter.New(memstore.New()), limiter.Request{Plan: plan})
	paced := &http.Client{Transport: client.NewTransport(nil, pacing)}

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	for range 3 { // 20 ms apart
		if response, err := paced.Get(server.URL); err == nil { //nolint:noctx // an example
			fmt.Println(response.Status)
			response.Body.Close()
		}
	}
	// Output:
	// 200 OK
	// 200 OK
	// 200 OK
}
