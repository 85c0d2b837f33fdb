package ginlimit_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/ginlimit"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func init() { gin.SetMode(gin.ReleaseMode) }

func get(router http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	router.ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, path, nil))
	return response
}

func Example() {
	plan, err := limiter.NewPlan("site", []limiter.Rule{
		{Name: "hour", Limit: 2, Window: time.Hour, Algorithm: limiter.SlidingLog},
	})
	if err != nil {
		log.Fatal(err)
	}
	router := gin.New()
	router.Use(ginlimit.New(httplimit.Local(limiter.New(memstore.New()), httplimit.ByAddress(plan))))
	router.GET("/", func(*gin.Context) { fmt.Println("served") })

	for range 3 {
		fmt.Println(get(router, "/").Code)
	}
	// Output:
	// served
	// 200
	// served
	// 200
	// 429
}

func TestSeesEarlierMiddlewareAndSettlesAfterAPanic(t *testing.T) {
	plan, err := limiter.NewPlan("api", []limiter.Rule{
		{Name: "slots", Limit: 1, Algorithm: limiter.Concurrency},
		{Name: "hour", Limit: 100, Window: time.Hour, Algorithm: limiter.SlidingLog},
	})
	require.NoError(t, err)
	signIn := func(c *gin.Context) { c.Set("user", c.Query("user")) }
	byUser := func(r *http.Request) limiter.Request {
		return limiter.Request{Plan: plan, Subject: limiter.Subject{User: ginlimit.Context(r).GetString("user")}}
	}
	router := gin.New()
	router.Use(gin.RecoveryWithWriter(io.Discard), signIn, ginlimit.New(httplimit.Local(limiter.New(memstore.New()), byUser)))
	router.GET("/", func(c *gin.Context) {
		httplimit.SetCost(c.Request.Context(), 50)
		panic("broken")
	})

	var statuses []int
	for _, user := range []string{"ann", "ann", "ann", "bob"} {
		statuses = append(statuses, get(router, "/?user="+user).Code)
	}
	assert.Equal(t, []int{500, 500, 429, 500}, statuses)
}
