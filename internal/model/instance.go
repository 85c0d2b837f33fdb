package model

import "time"

// Instance is a server process that has sent heartbeats. Its times come from Postgres's clock.
type Instance struct {
	Name       string     `json:"name"`
	StartedAt  time.Time  `json:"started_at"`
	SeenAt     time.Time  `json:"seen_at"`
	Alive      bool       `json:"alive" doc:"True unless the instance's heartbeat is overdue"`
	Degraded   int64      `json:"degraded" doc:"The number of checks that the instance has decided without Redis since it started"`
	DegradedAt *time.Time `json:"degraded_at,omitempty" doc:"When the instance last decided a check without Redis"`

	Warnings []Warning `json:"warnings,omitempty"`
	// ChecksPerSecond is nil for an instance of version 0.1.0.
	ChecksPerSecond *float64 `json:"checks_per_second,omitempty" doc:"The instance's rate of checks in the few seconds before its last heartbeat"`
}

// WarningKind says what a [Warning] is about.
type WarningKind string

// The kinds of warning.
const (
	// WarnRouteMissing means that a gateway does not send the requested route.
	WarnRouteMissing WarningKind = "route_missing"
	// WarnProxyUntrusted means that a proxy is not listed in --trusted-proxies.
	WarnProxyUntrusted WarningKind = "proxy_untrusted"
	// WarnAddressMissing means that a proxy sends no X-Forwarded-For header.
	WarnAddressMissing WarningKind = "address_missing"
	// WarnPlanStale means that the latest version of a plan cannot be enforced.
	WarnPlanStale WarningKind = "plan_stale"
	// WarnJWTKeysStale means that the signing keys of --jwt-issuer cannot be fetched.
	WarnJWTKeysStale WarningKind = "jwt_keys_stale"
)

// Warning is a reason why an instance does not enforce limits as they are written.
type Warning struct {
	Kind    WarningKind `json:"kind" doc:"route_missing, proxy_untrusted, address_missing, plan_stale or jwt_keys_stale"`
	Message string      `json:"message" doc:"What is wrong, and how to fix it"`
}

// SetupProgress records which steps towards its first check an installation has completed.
type SetupProgress struct {
	HasPlan          bool
	HasAnonymousPlan bool
	HasAccount       bool
	HasKey           bool
	HasUsage         bool
}
