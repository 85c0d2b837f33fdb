package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
)

// These are the names of the baseline servers.
const (
	bareGin   = "gin"
	oneScript = "script"
	redisRate = "redis_rate"
)

var allowedBody = []byte(`{"allowed":true}`)

// serveBaseline serves GET /check on a free port until it is killed.
func serveBaseline(name, redisAddress string) error {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	// With the default pool, checks would queue for a connection.
	client := redis.NewClient(&redis.Options{Addr: redisAddress, PoolSize: connections})
	defer client.Close()
	switch name {
	case bareGin:
		router.GET("/check", allow)
	case oneScript:
		router.GET("/check", callTrivialScript(client), allow)
	case redisRate:
		router.GET("/check", limitEachWindow(redis_rate.NewLimiter(client)), allow)
	default:
		return fmt.Errorf("-baseline: must be %s, %s or %s", bareGin, oneScript, redisRate)
	}

	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("%s is listening on http://%s\n", name, listener.Addr())
	return http.Serve(listener, router)
}

func allow(c *gin.Context) { c.Data(http.StatusOK, "application/json", allowedBody) }

// callTrivialScript makes the round trip that any exact limiter needs, and does nothing else.
func callTrivialScript(client *redis.Client) gin.HandlerFunc {
	script := redis.NewScript("return 1")
	return func(c *gin.Context) {
		if err := script.Run(c.Request.Context(), client, nil).Err(); err != nil {
			c.AbortWithStatusJSON(http.StatusServiceUnavailable, err.Error())
		}
	}
}

// limitEachWindow is the usual middleware. It looks up no key, sets no header
// and records no usage.
func limitEachWindow(limiter *redis_rate.Limiter) gin.HandlerFunc {
	return func(c *gin.Context) {
		key := c.GetHeader("X-API-Key")
		for _, w := range windows {
			limit := redis_rate.Limit{Rate: w.limit, Burst: w.limit, Period: w.length}
			result, err := limiter.Allow(c.Request.Context(), key+":"+w.name, limit)
			if err != nil {
				c.AbortWithStatusJSON(http.StatusServiceUnavailable, err.Error())
				return
			}
			if result.Allowed == 0 {
				c.AbortWithStatus(http.StatusTooManyRequests)
				return
			}
		}
	}
}
