// Package metrics counts what an instance does, for Prometheus. No label holds a
// subject, an address or a path, so the series do not grow with traffic.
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
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	make     promauto.Factory

	decisions *prometheus.CounterVec
	shadows   *prometheus.CounterVec
	gateways  *prometheus.CounterVec
	latency   prometheus.Histogram
	degraded  atomic.Int64
	redis     redisCalls
}

var latencyBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1}

// New returns metrics that start from zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m := &Metrics{registry: registry, make: promauto.With(prometheus.WrapRegistererWithPrefix("quotaline_", registry))}
	m.decisions = m.make.NewCounterVec(prometheus.CounterOpts{
		Name: "decisions_total", Help: "Checks by their plan, the rule that bound, and allowed or the reason.",
	}, []string{"plan", "rule", "outcome"})
	m.shadows = m.make.NewCounterVec(prometheus.CounterOpts{
		Name: "shadow_refusals_total", Help: "Allowed checks that a shadow rule would have refused.",
	}, []string{"plan", "rule"})
	m.gateways = m.make.NewCounterVec(prometheus.CounterOpts{
		Name: "misconfigured_checks_total", Help: "Gateways' checks that lacked the route or the client's address that their plan needs.",
	}, []string{"kind"})
	for _, kind := range []model.WarningKind{model.WarnRouteMissing, model.WarnProxyUntrusted, model.WarnAddressMissing} {
		m.gateways.WithLabelValues(string(kind)) // a series that starts at 0 shows its first increase
	}
	m.latency = m.make.NewHistogram(prometheus.HistogramOpts{
		Name: "check_duration_seconds", Help: "The time to decide a check, without the delay of a leaky bucket.", Buckets: latencyBuckets,
	})
	m.Counter("degraded_checks_total", "Checks that on_failure decided, since Redis failed.", m.Degraded)
	m.redis = newRedisCalls(m.make)
	return m
}

// Handler serves the metrics, to whoever reaches it.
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

// Counter adds a total that is read when it is asked for.
func (m *Metrics) Counter(name, help string, read func() int64) {
	m.make.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Gauge adds a level that is read when it is asked for.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.make.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
}
