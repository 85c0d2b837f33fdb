package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/quotaline/quotaline/limiter/redisstore"
)

type redisCalls struct {
	latency, size prometheus.Histogram
	errors        prometheus.Counter
}

func newRedisCalls(factory promauto.Factory) redisCalls {
	return redisCalls{
		latency: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "redis_call_duration_seconds", Help: "Round trips to Redis.", Buckets: latencyBuckets,
		}),
		size: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "redis_batch_size", Help: "Operations in one round trip to Redis.", Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}),
		errors: factory.NewCounter(prometheus.CounterOpts{Name: "redis_errors_total", Help: "Round trips to Redis that failed."}),
	}
}

// ObserveRedisCall is for [redisstore.WithObserver].
func (m *Metrics) ObserveRedisCall(call redisstore.Call) {
	m.redis.latency.Observe(call.Took.Seconds())
	m.redis.size.Observe(float64(call.Operations))
	if call.Err != nil {
		m.redis.errors.Inc()
	}
}

// WatchRedis adds the state of each of a store's servers.
func (m *Metrics) WatchRedis(store *redisstore.Store) {
	m.registry.MustRegister(servers{store})
}

var (
	breakerOpen = prometheus.NewDesc("quotaline_redis_breaker_open", "1 while a primary's checks fail without being sent.", []string{"server"}, nil)
	queueLength = prometheus.NewDesc("quotaline_redis_queue_length", "Operations that wait to be sent to a primary.", []string{"server"}, nil)
)

// servers is a collector, since a cluster's primaries come and go.
type servers struct {
	store *redisstore.Store
}

func (servers) Describe(out chan<- *prometheus.Desc) {
	out <- breakerOpen
	out <- queueLength
}

func (s servers) Collect(out chan<- prometheus.Metric) {
	for _, server := range s.store.Servers() {
		var open float64
		if server.Down != nil {
			open = 1
		}
		out <- prometheus.MustNewConstMetric(breakerOpen, prometheus.GaugeValue, open, server.Name)
		out <- prometheus.MustNewConstMetric(queueLength, prometheus.GaugeValue, float64(server.Waiting), server.Name)
	}
}
