package app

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
