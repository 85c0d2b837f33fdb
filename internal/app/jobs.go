package app

import (
	"context"
	"net/netip"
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
		if err := s.db.DeleteExpired(ctx, s.report.Now(), s.report.Retention); err != nil && ctx.Err() == nil {
			s.env.Log.Error("cannot delete old usage", "cause", err)
		}
	})
}

// purgeDeletedAccounts removes the rows and counters that deleted accounts have left behind.
func (s *Server) purgeDeletedAccounts(ctx context.Context) {
	periodic.Job{
		Do: func(ctx context.Context) error {
			return s.db.SweepDeletedAccounts(ctx, s.report.Now(), func(ids []int64) error { return s.deleteCounters(ctx, ids) })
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
		Do:           s.db.BackfillAudit,
		Pause:        func() time.Duration { return cleanupInterval },
		ErrorMessage: "cannot add descriptions to older audit entries; will retry",
	}.Run(ctx, s.env.Log)
}
