package model

import (
	"slices"
	"time"
)

// IncidentKind is a kind of event that may keep a bill from being exact.
type IncidentKind string

// The kinds. They are stored, so they must never change.
const (
	// OlderRelease means that an instance without [FeatureMeters] was serving.
	OlderRelease IncidentKind = "older_release"
	// RedisReplaced means that Redis was flushed, restarted or failed over, and so may have lost data.
	RedisReplaced IncidentKind = "redis_replaced"
	// InstanceLost means that an instance stopped its heartbeats, and so may have lost usage history.
	InstanceLost IncidentKind = "instance_lost"
)

// Incident is an event of the whole installation.
type Incident struct {
	Kind IncidentKind
	At   time.Time
}

// Incidents is a list of incidents.
type Incidents []Incident

// OlderReleaseServed reports whether an instance without meters has served since t.
func (incidents Incidents) OlderReleaseServed(t time.Time) bool {
	return slices.ContainsFunc(incidents, func(i Incident) bool { return i.Kind == OlderRelease && !i.At.Before(t) })
}

// MayHideLoss reports whether Redis may have lost data in a period without that being noticed. A
// loss shows as a meter with fewer checks or corrections than history confirms, but only if history is complete.
func (incidents Incidents) MayHideLoss(period Period, uncertainChecks int64) bool {
	happened := func(kind IncidentKind) bool {
		return slices.ContainsFunc(incidents, func(i Incident) bool {
			return i.Kind == kind && i.At.After(period.Start) && i.At.Before(period.End)
		})
	}
	return happened(RedisReplaced) && (uncertainChecks > 0 || happened(InstanceLost))
}
