// Package httperr maps errors to HTTP statuses and messages, for the API and the pages alike.
package httperr

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

var statuses = map[error]int{
	model.ErrNotFound:        http.StatusNotFound,
	model.ErrConflict:        http.StatusConflict,
	model.ErrStale:           http.StatusPreconditionFailed,
	model.ErrForbidden:       http.StatusForbidden,
	model.ErrTooManyAttempts: http.StatusTooManyRequests,
	model.ErrUnavailable:     http.StatusServiceUnavailable,
}

// IsForCaller reports whether an error's message was written for the caller to read.
func IsForCaller(err error) bool {
	return statusOf(err) != 0
}

// statusOf returns 0 for an internal error.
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

// Explain returns the HTTP status for an error, and a message that is safe to show to the caller. It
// logs an internal error, and returns only a general diagnosis of it.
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
