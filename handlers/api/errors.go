package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
)

// WriteProblem ends a request with a problem document.
func WriteProblem(c *gin.Context, status int, detail string) {
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(status, huma.NewError(status, detail))
}

func (h *Handler) problemOf(ctx context.Context, err error) error {
	if problem, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return problem
	}
	status, detail := page.Explain(ctx, err, h.Log)
	problem := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	problems, _ := errors.AsType[model.Problems](err)
	for _, p := range problems {
		problem.Add(&huma.ErrorDetail{Location: p.Field, Message: p.Message})
	}
	return problem
}

// summarizeErrors makes huma's own errors read like ours: the detail names the
// field, and no value, which may be a secret, is repeated.
func summarizeErrors(_ huma.Context, _ string, body any) (any, error) {
	problem, ok := body.(*huma.ErrorModel)
	if !ok || problem.Detail != "validation failed" {
		return body, nil
	}
	lines := make([]string, len(problem.Errors))
	for i, cause := range problem.Errors {
		cause.Value, cause.Location = nil, strings.TrimPrefix(cause.Location, "body.")
		lines[i] = model.Problem{Field: cause.Location, Message: cause.Message}.String()
	}
	problem.Detail = strings.Join(lines, "\n")
	return problem, nil
}
