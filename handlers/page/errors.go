package page

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

var statuses = map[error]int{
	model.ErrNotFound:    http.StatusNotFound,
	model.ErrConflict:    http.StatusConflict,
	model.ErrStale:       http.StatusPreconditionFailed,
	model.ErrForbidden:   http.StatusForbidden,
	model.ErrTooMany:     http.StatusTooManyRequests,
	model.ErrUnavailable: http.StatusServiceUnavailable,
}

// statusOf returns 0 for an error that was not written for the caller.
func statusOf(err error) int {
	if _, invalid := errors.AsType[model.Problems](err); invalid {
		return http.StatusUnprocessableEntity
	}
	for kind, status := range statuses {
		if errors.Is(err, kind) {
			return status
		}
	}
	return 0
}

// Explain returns an error's status, and what its caller may be told. An error
// that is not the caller's is logged instead.
func Explain(ctx context.Context, err error, log *slog.Logger) (status int, message string) {
	if status := statusOf(err); status != 0 {
		return status, err.Error()
	}
	if ctx.Err() == nil {
		log.Error("cannot serve a request", "cause", err)
	}
	diagnosis, status := report.Diagnose(ctx, err), http.StatusInternalServerError
	if diagnosis.Outage {
		status = http.StatusServiceUnavailable
	}
	return status, diagnosis.Message + "; the server's log has the details"
}

// explain is [Explain], but knows an outage of Postgres, which the log has already.
func (s *Site) explain(ctx context.Context, err error) (status int, message string) {
	if statusOf(err) == 0 {
		diagnosis := report.Diagnose(ctx, err)
		if diagnosis.PostgresDown || (diagnosis.Outage && s.Report.Health(ctx).Postgres == report.Down) {
			return http.StatusServiceUnavailable, s.WithoutPostgres
		}
	}
	return Explain(ctx, err, s.Log)
}
