package app

import (
	"context"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
)

const sweepInterval = 2 * time.Second

// sweep removes what deleted accounts have left.
func (s *Server) sweep(ctx context.Context) {
	periodic.Job{
		Do: func(ctx context.Context) error {
			return s.db.Sweep(ctx, s.report.Now(), func(ids []int64) error { return s.forgetAccounts(ctx, ids) })
		},
		Pause:        func() time.Duration { return sweepInterval },
		ErrorMessage: "cannot sweep up after deleted accounts; it will be tried again",
	}.Run(ctx, s.env.Log)
}

// forgetAccounts relies on the catalog naming subjects by their ids.
func (s *Server) forgetAccounts(ctx context.Context, ids []int64) error {
	if s.forget == nil {
		return nil
	}
	accounts := make([]string, len(ids))
	for i, id := range ids {
		accounts[i] = strconv.FormatInt(id, 10)
	}
	return s.forget(ctx, accounts...)
}
