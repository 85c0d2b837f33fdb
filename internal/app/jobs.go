package app

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/app/demo"
	"github.com/quotaline/quotaline/internal/jobs/periodic"
)

const expiryInterval = 10 * time.Minute

// jobs run beside the server, each until its context ends.
func (s *Server) jobs() []func(context.Context) {
	jobs := []func(context.Context){
		func(ctx context.Context) { s.catalog.Follow(ctx, s.env.Log) },
		s.recorder.Run, s.checkpoints.Run, s.member.Run, s.report.RefreshRankings, s.report.RefreshBrand,
		s.expire, s.sweep, s.describeAudit, s.alert, s.logWarnings,
	}
	if s.settings.Demo {
		jobs = append(jobs, func(ctx context.Context) { demo.Traffic(ctx, s.enforcer) })
	}
	return jobs
}

// expire needs no leader: a second instance just finds nothing to delete.
func (s *Server) expire(ctx context.Context) {
	periodic.Every(ctx, expiryInterval, func() {
		if err := s.db.Expire(ctx, s.report.Now(), s.report.Retention); err != nil && ctx.Err() == nil {
			s.env.Log.Error("cannot delete old usage", "cause", err)
		}
	})
}

// measureJobs shows in the metrics whether the jobs keep up.
func (s *Server) measureJobs() {
	s.metrics.Gauge("catalog_lag_seconds", "The age of the oldest change that this instance may have missed.", func() float64 {
		return s.catalog.Lag().Seconds()
	})
	s.metrics.Gauge("catalog_stale_plans", "Plans whose latest version this instance cannot enforce.", func() float64 {
		return float64(len(s.catalog.Warnings()))
	})
	s.metrics.Gauge("usage_backlog_rows", "Rows of usage that wait for Postgres.", func() float64 {
		rows, _ := s.recorder.Backlog()
		return float64(rows)
	})
	s.metrics.Counter("usage_dropped_total", "Checks that usage history misses, since the backlog was full.", func() int64 {
		_, missed := s.recorder.Backlog()
		return missed
	})
	s.metrics.Gauge("checkpoint_backlog_quotas", "Quotas whose latest spending waits for Postgres.", func() float64 {
		return float64(s.checkpoints.Backlog())
	})
	s.metrics.Counter("checkpoint_dropped_total", "Copies of quotas that were not kept, since the backlog was full.", s.checkpoints.Dropped)
	s.metrics.Gauge("fleet_size", "The instances among which this one divides limits.", func() float64 {
		return float64(s.member.Size())
	})
}
