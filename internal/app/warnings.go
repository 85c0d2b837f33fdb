package app

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
)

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
