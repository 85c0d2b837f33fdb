package model

import "time"

// Instance is a process that has sent heartbeats. Postgres's clock times them.
type Instance struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
	Alive     bool      `json:"alive" doc:"Its heartbeat is not overdue"`
	// Degraded counts since it started.
	Degraded   int64      `json:"degraded" doc:"The checks that it has decided without Redis"`
	DegradedAt *time.Time `json:"degraded_at,omitempty" doc:"When it last did"`

	Warnings []Warning `json:"warnings,omitempty"`
	// ChecksPerSecond is nil for version 0.1.0.
	ChecksPerSecond *float64 `json:"checks_per_second,omitempty" doc:"Over the few seconds before its heartbeat"`
}

// WarningKind says what a [Warning] is about.
type WarningKind string

// The kinds of warning.
const (
	// WarnRouteMissing is for a gateway that does not say which route was requested.
	WarnRouteMissing WarningKind = "route_missing"
	// WarnProxyUntrusted is for a proxy that --trusted-proxies leaves out.
	WarnProxyUntrusted WarningKind = "proxy_untrusted"
	// WarnAddressMissing is for a proxy that sends no X-Forwarded-For.
	WarnAddressMissing WarningKind = "address_missing"
	// WarnPlanStale is for a plan whose latest version cannot be enforced.
	WarnPlanStale WarningKind = "plan_stale"
)

// Warning is a reason why an instance does not enforce limits as they are written.
type Warning struct {
	Kind    WarningKind `json:"kind" doc:"route_missing, proxy_untrusted, address_missing or plan_stale"`
	Message string      `json:"message" doc:"What is wrong, and how to fix it"`
}
