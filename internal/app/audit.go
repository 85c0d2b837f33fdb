package app

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
)

const describeAuditInterval = 2 * time.Second

// describeAudit makes the audit entries of older versions searchable by what was done.
func (s *Server) describeAudit(ctx context.Context) {
	periodic.Job{
		Do:           s.db.DescribeAudit,
		Pause:        func() time.Duration { return describeAuditInterval },
		ErrorMessage: "cannot describe older audit entries; it will be tried again",
	}.Run(ctx, s.env.Log)
}
