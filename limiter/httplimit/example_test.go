package httplimit_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func ExampleLocal() {
	plan, err := limiter.NewPlan("site", []limiter.Rule{
		{Name: "hour", Limit: 2, Window: time.Hour, Algorithm: limiter.SlidingLog},
	})
	if err != nil {
		log.Fatal(err)
	}
	limit := httplimit.Local(limiter.New(memstore.New()), httplimit.ByAddress(plan))
	handler := limit.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }))

	for range 3 {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, get("/"))
		fmt.Println(response.Code, "with", response.Header().Get("X-RateLimit-Remaining"), "left")
	}
	// Output:
	// 200 with 1 left
	// 200 with 0 left
	// 429 with 0 left
}

func ExampleRemote() {
	estimate := func(r *http.Request) httplimit.Check {
		check := httplimit.ByKey(r)
		check.Reserve, check.Units = true, map[string]int64{"tokens": 4000}
		return check
	}
	limit, err := httplimit.Remote("http://127.0.0.1:8080", os.Getenv("QUOTALINE_TOKEN"), estimate, httplimit.FailClosed())
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /complete", limit.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "an answer for", httplimit.CallerOf(r.Context()).Account)
		httplimit.SetUnits(r.Context(), "tokens", 1234)
	})))
}
