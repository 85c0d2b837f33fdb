// Package report makes every read for a page or the API. Each method authorises
// its actor.
package report

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Report is safe for concurrent use.
type Report struct {
	DB          *postgres.DB
	Catalog     *catalog.Catalog
	Enforcer    *enforce.Enforcer
	Recorder    *usage.Recorder
	Checkpoints *checkpoint.Manager
	PingRedis   func(context.Context) error
	Now         func() time.Time
	// Retention is how long usage is kept.
	Retention time.Duration

	shortlist    standby[shortlist]
	heaviestKeys slowReads[[]int64]
	brand        atomic.Pointer[Brand]
	exporting    sync.Mutex
}

// List is one page of a list.
type List[T any] struct {
	Items      []T `json:"items"`
	NextOffset int `json:"next_offset,omitempty" doc:"The offset of the next page, if there is one"`
}

// list reads one row too many, to learn whether another page follows.
func list[T any](ctx context.Context, allowed error, page model.Page, read func(context.Context, model.Page) ([]T, error)) (List[T], error) {
	if allowed != nil {
		return List[T]{}, allowed
	}
	size := page.Limit
	page.Limit++
	items, err := read(ctx, page)
	if len(items) > size {
		return List[T]{Items: items[:size], NextOffset: page.Offset + size}, err
	}
	return List[T]{Items: items}, err
}

// Tokens lists the tokens by name.
func (r *Report) Tokens(ctx context.Context, actor model.Actor, page model.Page) (List[model.Token], error) {
	return list(ctx, actor.MayView(), page, r.DB.Tokens)
}

// Token returns the token of that name.
func (r *Report) Token(ctx context.Context, actor model.Actor, name string) (model.Token, error) {
	if err := actor.MayView(); err != nil {
		return model.Token{}, err
	}
	return r.DB.Token(ctx, name)
}

// AuditLog lists the changes, newest first.
func (r *Report) AuditLog(ctx context.Context, actor model.Actor, page model.Page) (List[model.AuditEntry], error) {
	return list(ctx, actor.MayView(), page, r.DB.AuditLog)
}

// Operators lists the operators by address.
func (r *Report) Operators(ctx context.Context, actor model.Actor, page model.Page) (List[model.Operator], error) {
	return list(ctx, actor.MayView(), page, r.DB.Operators)
}

// Operator returns the operator with that address.
func (r *Report) Operator(ctx context.Context, actor model.Actor, email string) (model.Operator, error) {
	if err := actor.MayView(); err != nil {
		return model.Operator{}, err
	}
	return r.DB.Operator(ctx, email)
}
