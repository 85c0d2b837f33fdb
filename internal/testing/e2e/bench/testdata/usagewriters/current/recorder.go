package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// maxLag holds the writers to a rate that folding sustains. A fold is due when a batch has waited 4 s.
const maxLag = 6 * time.Second

var (
	plan      = &model.PlanVersion{Plan: model.Plan{Name: "bench"}}
	endpoints = []string{
		"GET /links", "POST /links", "GET /links/{id}", "PATCH /links/{id}", "DELETE /links/{id}",
		"GET /links/{id}/clicks", "GET /domains", "GET /domains/{id}", "GET /search", "GET /me",
	}
)

// recorder drives this build's recorder. Like an instance, it has a connection pool of its own.
type recorder struct {
	usage *usage.Recorder
	db    *postgres.DB
	lag   time.Duration
}

func openRecorder(ctx context.Context, databaseURL string) (*recorder, error) {
	db, err := postgres.Open(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	return &recorder{usage: usage.NewRecorder(db, time.Now, slog.Default()), db: db}, nil
}

// start starts the jobs that an instance runs, which include folding.
func (r *recorder) start(ctx context.Context) { go r.usage.Run(ctx) }

// record records an allowed check for each scope. A key's endpoint changes with the number of the
// flush, because a fixed one would make the breakdown merge unrealistically well.
func (r *recorder) record(scopes []model.Scope, flush int64) {
	now := time.Now()
	d := usage.Decision{At: now, Periods: new(model.Account).PeriodsAt(limiter.Calendar{}, now), Plan: plan.Name, Version: plan, Requests: 1, Cost: 1}
	for i, scope := range scopes {
		d.Scope, d.Endpoint = scope, endpoints[(i+int(flush))%len(endpoints)]
		r.usage.Record(&d)
	}
}

// flush appends a batch, and then waits while folding is behind.
func (r *recorder) flush(ctx context.Context) error {
	if err := r.usage.Flush(ctx); err != nil {
		return err
	}
	for {
		waiting, err := r.db.UnfoldedUsage(ctx)
		r.lag = max(r.lag, waiting.Age)
		if err != nil || waiting.Age <= maxLag {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// sync returns once all that was recorded can be read.
func (r *recorder) sync(ctx context.Context) error { return r.usage.Sync(ctx) }

// longestLag returns the greatest age of an unfolded batch that flush has seen.
func (r *recorder) longestLag() time.Duration { return r.lag }
