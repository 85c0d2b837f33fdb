package app

import (
	"context"
	"net/netip"
	"sync"

	"github.com/quotaline/quotaline/internal/jobs/alerts"
)

// alert raises events and delivers them until ctx ends.
func (s *Server) alert(ctx context.Context) {
	watcher := &alerts.Watcher{DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Now: s.report.Now, Log: s.env.Log}
	courier := &alerts.Sender{DB: s.db, CheckAddress: s.checkWebhookAddress, Now: s.report.Now, Log: s.env.Log}
	var jobs sync.WaitGroup
	jobs.Go(func() { watcher.Run(ctx) })
	jobs.Go(func() { courier.Run(ctx) })
	jobs.Wait()
}

func (s *Server) checkWebhookAddress(address netip.Addr) error {
	if s.settings.AllowPrivateWebhooks {
		return nil
	}
	return alerts.CheckPublic(address)
}
