package model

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
