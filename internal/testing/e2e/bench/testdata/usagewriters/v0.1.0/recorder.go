package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
	"github.com/quotaline/quotaline/internal/usage"
	"github.com/quotaline/quotaline/limiter"
)

// recorder drives the recorder of v0.1.0, whose flush writes straight to the tables that are read.
type recorder struct {
	usage *usage.Recorder
}

func openRecorder(ctx context.Context, databaseURL string) (*recorder, error) {
	db, err := postgres.Open(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	return &recorder{usage: usage.NewRecorder(db, slog.Default())}, nil
}

// start does nothing, because this release's only job is to flush.
func (*recorder) start(context.Context) {}

func (r *recorder) record(scopes []model.Scope, _ int64) {
	d := usage.Decision{At: time.Now(), Cost: 1}
	d.Billing.Start, d.Billing.End = limiter.Calendar{}.Bounds(limiter.Month, d.At)
	for _, scope := range scopes {
		d.Scope = scope
		r.usage.Record(&d)
	}
}

func (r *recorder) flush(ctx context.Context) error { return r.usage.Flush(ctx) }

func (r *recorder) sync(ctx context.Context) error { return r.usage.Flush(ctx) }

func (*recorder) longestLag() time.Duration { return 0 }
