// Package billing builds billing lines from the meters in Redis and the usage history in Postgres, and stores each line
// once it is final. [model.LineSources.Line] does the arithmetic.
package billing

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// accountsPerRead bounds the memory that a read takes, and how long closing periods holds the usage lock.
const accountsPerRead = 1000

// Service reads and closes billing periods. It is safe for concurrent use.
type Service struct {
	DB          *postgres.DB
	Limiter     *limiter.Limiter
	Recorder    *usage.Recorder
	Checkpoints *checkpoint.Manager
	Now         func() time.Time
	Log         *slog.Logger
}

// flush writes out what this instance has buffered and the bill depends on: local counts, usage and checkpoints.
func (s *Service) flush(ctx context.Context) error {
	_ = s.Limiter.FlushDue(context.WithoutCancel(ctx)) // If Redis is down, the lines are marked as inexact.
	return cmp.Or(s.Recorder.Sync(ctx), s.Checkpoints.Save(ctx), s.recordOlderRelease(ctx))
}
