package page

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
)

var statuses = map[error]int{
	model.ErrNotFound:    http.StatusNotFound,
	model.ErrConflict:    http.StatusConflict,
	model.ErrStale:       http.StatusPreconditionFailed,
	model.ErrForbidden:   http.StatusForbidden,
	model.ErrTooMany:     http.StatusTooManyRequests,
	model.ErrUnavailable: http.StatusServiceUnavailable,
}

// Explain returns an error's status, and what its caller may be told. An error
// that is not the caller's is logged instead.
func Explain(ctx context.Context, err error, log *slog.Logger) (status int, message string) {
	if _, invalid := errors.AsType[model.Problems](err); invalid {
		return http.StatusUnprocessableEntity, err.Error()
	}
	for kind, status := range statuses {
		if errors.Is(err, kind) {
			return status, err.Error()
		}
	}
	if ctx.Err() == nil {
		log.Error("cannot serve a request", "cause", err)
	}
	return http.StatusServiceUnavailable, "the database did not answer as expected; the server's log has the cause"
}
