// Package billing makes the lines of the bill from Redis's meters and Postgres's history, and stores
// each line once it is final. [model.LineSources.Line] has the arithmetic.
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

// accountsPerRead bounds the memory of a read, and how long closing periods holds up the usage history.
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

// sync stores what this instance knows, and the bill depends on.
func (s *Service) sync(ctx context.Context) error {
	_ = s.Limiter.FlushDue(context.WithoutCancel(ctx)) // If Redis is down, the lines say so.
	return cmp.Or(s.Recorder.Sync(ctx), s.Checkpoints.Save(ctx), s.recordOlderRelease(ctx))
}
