// Package report serves every read of the pages and the admin API. A method that takes an actor
// authorises it, and a method that takes a [Subject] relies on the authorisation that found it.
package report

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/billing"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Report reads configuration, usage and live counters. It is safe for concurrent use.
type Report struct {
	DB          *postgres.DB
	Catalog     *catalog.Catalog
	Enforcer    *enforce.Enforcer
	Recorder    *usage.Recorder
	Bills       *billing.Service
	Checkpoints *checkpoint.Manager
	PingRedis   func(context.Context) error
	Now         func() time.Time
	Retention   time.Duration // how long usage is kept
	// SlowQuery is how long a query must take for its result to be reused. A page waits up to four times as long for a ranking.
	SlowQuery time.Duration
	SendsMail bool

	topKeys          queryCache[struct{}, []model.Scope]
	limitCandidates  queryCache[struct{}, limitCandidates]
	heaviestKeys     queryCache[int64, []int64]
	labelsOfAccounts queryCache[int64, []postgres.UsedLabel]
	labelsOfKeys     queryCache[int64, []postgres.UsedLabel]
	paces            queryCache[int64, Pace]
	rankings         queryCache[rankingKey, Ranking]
	quotaHistories   queryCache[quotaHistoryKey, []RunningTotal]
	peakSeries       queryCache[peaksKey, PeakSeries]
	causeCounts      queryCache[rangeKey, Causes]
	queryLimits      queryLimits
	listScores       queryCache[scoresKey, map[int64]float64]
	busiestAddresses queryCache[struct{}, []model.Group]
	brand            atomic.Pointer[Brand]
	// exportMu lets one export run at a time, because each needs memory for every account.
	exportMu sync.Mutex
}

// List is one page of a list.
type List[T any] struct {
	Items      []T `json:"items"`
	NextOffset int `json:"next_offset,omitempty" doc:"The offset of the next page, if there is one"`
}

// list reads a page unless accessErr is set. It reads one extra row to learn whether another page follows.
func list[T any](ctx context.Context, accessErr error, params model.ListParams, read func(context.Context, model.ListParams) ([]T, error)) (List[T], error) {
	if accessErr != nil {
		return List[T]{}, accessErr
	}
	size := params.Limit
	params.Limit++
	items, err := read(ctx, params)
	if len(items) > size {
		return List[T]{Items: items[:size], NextOffset: params.Offset + size}, err
	}
	return List[T]{Items: items}, err
}

// pageOf returns the items that the offset and the limit select. A limit of 0 selects all the rest.
func pageOf[T any](items []T, params model.ListParams) []T {
	items = items[min(params.Offset, len(items)):]
	if params.Limit > 0 && params.Limit < len(items) {
		return items[:params.Limit]
	}
	return items
}
