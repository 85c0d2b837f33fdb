package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/quotaline/quotaline/limiter/redisstore"
)

// ObserveRedisCall records one round trip to Redis. Pass it to [redisstore.WithObserver].
func (m *Metrics) ObserveRedisCall(call redisstore.Call) {
	m.redisLatency.Observe(call.Took.Seconds())
	m.redisBatchSize.Observe(float64(call.Operations))
	if call.Err != nil {
		m.redisErrors.Inc()
	}
}

// WatchRedis registers gauges for the state of each of a store's servers.
func (m *Metrics) WatchRedis(store *redisstore.Store) {
	m.registry.MustRegister(serverCollector{store})
}

var (
	breakerOpen = prometheus.NewDesc("quotaline_redis_breaker_open", "1 while a primary's checks fail without being sent.", []string{"server"}, nil)
	queueLength = prometheus.NewDesc("quotaline_redis_queue_length", "Operations that wait to be sent to a primary.", []string{"server"}, nil)
)

// serverCollector lists the servers at each scrape, because a cluster's primaries change.
type serverCollector struct {
	store *redisstore.Store
}

func (serverCollector) Describe(out chan<- *prometheus.Desc) {
	out <- breakerOpen
	out <- queueLength
}

func (s serverCollector) Collect(out chan<- prometheus.Metric) {
	for _, server := range s.store.Servers() {
		var open float64
		if server.Down != nil {
			open = 1
		}
		out <- prometheus.MustNewConstMetric(breakerOpen, prometheus.GaugeValue, open, server.Name)
		out <- prometheus.MustNewConstMetric(queueLength, prometheus.GaugeValue, float64(server.Waiting), server.Name)
	}
}
