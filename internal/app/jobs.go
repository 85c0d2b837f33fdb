package app

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/app/demo"
	"github.com/quotaline/quotaline/internal/jobs/alerts"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
)

const (
	expiryInterval = 10 * time.Minute
	// cleanupInterval applies to the jobs that purge deleted accounts and backfill the audit log.
	cleanupInterval = 2 * time.Second
)

// jobs returns the background jobs. Each one runs until its context ends.
func (s *Server) jobs() []func(context.Context) {
	watcher := &alerts.Watcher{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Checkpoints: s.checkpoints, Now: s.report.Now, Log: s.env.Log, AnnouncesExpiries: s.mailer != nil,
	}
	sender := &alerts.Sender{DB: s.db, CheckAddress: s.checkWebhookAddress, Mailer: s.mailer, Now: s.report.Now, Log: s.env.Log}
	jobs := []func(context.Context){
		func(ctx context.Context) { s.catalog.Follow(ctx, s.env.Log) },
		s.recorder.Run, s.checkpoints.Run, s.bills.Run, s.member.Run, s.report.RefreshRankings, s.report.RefreshBrand,
		watcher.Run, sender.Run, s.deleteExpired, s.purgeDeletedAccounts, s.storeDueMoves, s.backfillAudit, s.logWarnings, s.creator.Run,
	}
	if s.enforcer.JWTs != nil {
		jobs = append(jobs, s.enforcer.JWTs.Run)
	}
	if s.settings.Demo {
		jobs = append(jobs,
			func(ctx context.Context) { demo.Traffic(ctx, s.enforcer) },
			func(ctx context.Context) { demo.Payments(ctx, s.control) })
	}
	return jobs
}

func (s *Server) checkWebhookAddress(address netip.Addr) error {
	if s.settings.AllowPrivateWebhooks {
		return nil
	}
	return alerts.CheckPublic(address)
}

// deleteExpired enforces retention. It needs no leader, because a second instance finds nothing to delete.
func (s *Server) deleteExpired(ctx context.Context) {
	periodic.Every(ctx, expiryInterval, func() {
		if err := s.db.Expire(ctx, s.report.Now(), s.report.Retention); err != nil && ctx.Err() == nil {
			s.env.Log.Error("cannot delete old usage", "cause", err)
		}
	})
}

// purgeDeletedAccounts removes the rows and counters that deleted accounts have left behind.
func (s *Server) purgeDeletedAccounts(ctx context.Context) {
	periodic.Job{
		Do: func(ctx context.Context) error {
			return s.db.Sweep(ctx, s.report.Now(), func(ids []int64) error { return s.deleteCounters(ctx, ids) })
		},
		Pause:        func() time.Duration { return cleanupInterval },
		ErrorMessage: "cannot purge the data of deleted accounts; will retry",
	}.Run(ctx, s.env.Log)
}

func (s *Server) deleteCounters(ctx context.Context, accountIDs []int64) error {
	if s.counters.forget == nil {
		return nil
	}
	accounts := make([]string, len(accountIDs))
	for i, id := range accountIDs {
		accounts[i] = model.LimiterName(id)
	}
	return s.counters.forget(ctx, accounts...)
}

// storeDueMoves stores scheduled changes of plan. It needs no leader, because a second instance finds none.
func (s *Server) storeDueMoves(ctx context.Context) {
	periodic.Job{Do: s.control.StoreDueMoves, ErrorMessage: "cannot store scheduled changes of plan; will retry"}.Run(ctx, s.env.Log)
}

// backfillAudit makes the audit entries that older versions wrote searchable by their description.
func (s *Server) backfillAudit(ctx context.Context) {
	periodic.Job{
		Do:           s.db.DescribeAudit,
		Pause:        func() time.Duration { return cleanupInterval },
		ErrorMessage: "cannot add descriptions to older audit entries; will retry",
	}.Run(ctx, s.env.Log)
}

// registerJobMetrics adds the metrics that show whether the jobs keep up.
func (s *Server) registerJobMetrics() {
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
	s.metrics.Gauge("usage_fold_lag_seconds", "How long the fleet's oldest stored usage has waited to be folded into the history.", func() float64 {
		return s.recorder.FoldLag().Seconds()
	})
	s.metrics.Counter("usage_dropped_total", "Checks that usage history misses, since the backlog was full.", func() int64 {
		_, dropped := s.recorder.Backlog()
		return dropped
	})
	s.metrics.Gauge("checkpoint_backlog_quotas", "Quotas whose latest spending waits for Postgres.", func() float64 {
		return float64(s.checkpoints.Backlog())
	})
	s.metrics.Counter("checkpoint_dropped_total", "Copies of quotas that were not kept, since the backlog was full.", s.checkpoints.Dropped)
	if s.mailer != nil {
		s.metrics.Counter("mail_failures_total", "Attempts to send mail that failed for another cause than the recipient's address.", s.mailer.Failures)
	}
	s.metrics.Gauge("fleet_size", "The instances among which this one divides limits.", func() float64 {
		return float64(s.member.Size())
	})
}

// warnings returns the reasons why this instance may not enforce limits as they are written.
func (s *Server) warnings() []model.Warning {
	return slices.Concat(s.catalog.Warnings(), s.enforcer.Warnings())
}

// logWarnings logs each kind of warning when it first appears, and again every hour.
func (s *Server) logWarnings(ctx context.Context) {
	loggedAt := map[model.WarningKind]time.Time{}
	periodic.Job{
		Do: func(context.Context) error {
			now, next := s.report.Now(), map[model.WarningKind]time.Time{}
			for _, warning := range s.warnings() {
				next[warning.Kind] = loggedAt[warning.Kind]
				if now.Sub(loggedAt[warning.Kind]) >= time.Hour {
					s.env.Log.Warn("limits are not enforced as written", "kind", warning.Kind, "cause", warning.Message)
					next[warning.Kind] = now
				}
			}
			loggedAt = next
			return nil
		},
		Pause: func() time.Duration { return time.Second },
	}.Run(ctx, s.env.Log)
}
