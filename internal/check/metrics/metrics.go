// Package metrics holds an instance's Prometheus metrics; package enforce reports each check here. No
// label holds a subject, an address or a path, so the number of series does not grow with traffic.
package metrics

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

// Metrics holds an instance's Prometheus metrics. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	factory  promauto.Factory

	decisions *prometheus.CounterVec
	shadows   *prometheus.CounterVec
	gateways  *prometheus.CounterVec
	latency   prometheus.Histogram
	degraded  atomic.Int64

	redisLatency, redisBatchSize prometheus.Histogram
	redisErrors                  prometheus.Counter
}

var latencyBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1}

// New returns metrics that start from zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m := &Metrics{registry: registry, factory: promauto.With(prometheus.WrapRegistererWithPrefix("quotaline_", registry))}
	m.decisions = m.factory.NewCounterVec(prometheus.CounterOpts{
		Name: "decisions_total", Help: "Checks by their plan, the rule that bound, and allowed or the reason.",
	}, []string{"plan", "rule", "outcome"})
	m.shadows = m.factory.NewCounterVec(prometheus.CounterOpts{
		Name: "shadow_refusals_total", Help: "Allowed checks that a shadow rule would have refused.",
	}, []string{"plan", "rule"})
	m.gateways = m.factory.NewCounterVec(prometheus.CounterOpts{
		Name: "misconfigured_checks_total", Help: "Gateways' checks that lacked the route or the client's address that their plan needs.",
	}, []string{"kind"})
	for _, kind := range []model.WarningKind{model.WarnRouteMissing, model.WarnProxyUntrusted, model.WarnAddressMissing} {
		m.gateways.WithLabelValues(string(kind)) // Prometheus sees the first increase only if the series starts at 0
	}
	m.latency = m.factory.NewHistogram(prometheus.HistogramOpts{
		Name: "check_duration_seconds", Help: "The time to decide a check, without the delay of a leaky bucket.", Buckets: latencyBuckets,
	})
	m.Counter("degraded_checks_total", "Checks that on_failure decided, since Redis failed.", m.Degraded)
	m.redisLatency = m.factory.NewHistogram(prometheus.HistogramOpts{
		Name: "redis_call_duration_seconds", Help: "Round trips to Redis.", Buckets: latencyBuckets,
	})
	m.redisBatchSize = m.factory.NewHistogram(prometheus.HistogramOpts{
		Name: "redis_batch_size", Help: "Operations in one round trip to Redis.", Buckets: prometheus.ExponentialBuckets(1, 2, 10),
	})
	m.redisErrors = m.factory.NewCounter(prometheus.CounterOpts{Name: "redis_errors_total", Help: "Round trips to Redis that failed."})
	return m
}

// Handler serves the metrics. It does no authentication.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// ObserveCheck counts the answer to a check.
func (m *Metrics) ObserveCheck(a *wire.Answer, took time.Duration) {
	rule, outcome := "", "allowed"
	if a.Binding != nil {
		rule = a.Rule
	}
	if a.Problem != nil {
		outcome = string(a.Reason)
	}
	if a.Degraded {
		m.degraded.Add(1)
	}
	m.decisions.WithLabelValues(a.Plan, rule, outcome).Inc()
	m.latency.Observe(took.Seconds())
}

// WouldRefuse counts a check that a shadow rule would have refused.
func (m *Metrics) WouldRefuse(plan, rule string) {
	m.shadows.WithLabelValues(plan, rule).Inc()
}

// Misconfigured counts a gateway's check that lacked what its plan needs.
func (m *Metrics) Misconfigured(kind model.WarningKind) {
	m.gateways.WithLabelValues(string(kind)).Inc()
}

// Degraded returns the number of degraded checks so far.
func (m *Metrics) Degraded() int64 {
	return m.degraded.Load()
}

// Counter registers a counter whose value is read at each scrape.
func (m *Metrics) Counter(name, help string, read func() int64) {
	m.factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Gauge registers a gauge whose value is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
}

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
