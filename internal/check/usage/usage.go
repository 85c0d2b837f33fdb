// Package usage records the usage history, in three steps. No check waits for Postgres, and no
// instance waits for another.
//
//  1. Package enforce passes each decided check to [Recorder.Record], which sums it in memory (buffer.go).
//  2. A background job flushes those sums as one batch (batch.go), which it appends to a table (flush.go).
//  3. One instance at a time folds the batches of the whole fleet into the tables that are read (fold.go).
//     It sums them first, so that Postgres's work follows the distinct rows and not the instances.
package usage

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Decision is a check that was allowed or refused, or a settlement's correction of one.
type Decision struct {
	model.Scope
	model.Caller
	At time.Time
	// Periods are the scope's periods that contain At.
	Periods model.Periods
	// Plan names the plan that decided the check. Endpoint is empty if the check had no route.
	Plan, Endpoint string
	// Labels are the check's labels, which are valid and have folded names.
	Labels map[string]string

	// Requests is 0 for a correction, whose amounts are negative if it is a refund.
	Requests int64
	Cost     int64
	Units    map[string]int64
	// Metered and Unconfirmed are as in a [limiter.Decision].
	Metered     []limiter.MeterAmount
	Unconfirmed bool

	// RefusedBy names the rule that refused the check, and Refusal describes it. Both are zero if it was allowed.
	RefusedBy string
	Refusal   model.RefusalSample
	// Version is the plan version that decided the check, or nil for a correction. WouldRefuse holds
	// that version's shadow rules that would have refused an allowed check.
	Version     *model.PlanVersion
	WouldRefuse model.RuleSet
}

func (d *Decision) isAllowed() bool { return d.RefusedBy == "" }

func (d *Decision) isMetered(unit string) bool {
	return slices.ContainsFunc(d.Metered, func(amount limiter.MeterAmount) bool { return amount.Counts == unit })
}

func (d *Decision) correctsMeter() bool {
	return d.Requests == 0 && slices.ContainsFunc(d.Metered, func(amount limiter.MeterAmount) bool {
		return (amount.Counts == limiter.CountsCost && d.Cost != 0) || d.Units[amount.Counts] != 0
	})
}
