package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/httperr"
	"github.com/quotaline/quotaline/internal/model"
)

// WriteProblem aborts a request with an application/problem+json response.
func WriteProblem(c *gin.Context, status int, detail string) {
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(status, huma.NewError(status, detail))
}

// writeError responds with the problem for an error, where huma does not write the response.
func (h *Handler) writeError(c *gin.Context, err error) {
	problem := h.toProblem(c.Request.Context(), err)
	WriteProblem(c, problem.Status, problem.Detail)
}

func (h *Handler) toProblem(ctx context.Context, err error) *huma.ErrorModel {
	if problem, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return problem
	}
	status, detail := httperr.Explain(ctx, err, h.Log)
	problem := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	problems, _ := errors.AsType[model.Problems](err)
	for _, p := range problems {
		problem.Add(&huma.ErrorDetail{Location: p.Field, Message: p.Message})
	}
	return problem
}

// These limits keep a problem document under 100 KB, even if JSON escapes every character.
const (
	maxErrors        = 20
	maxLocationBytes = 200
)

// noAlternativeMatches explains the types of [describeAlternatives], for which huma's own message names no cause.
const noAlternativeMatches = `has the wrong type; write a count as a whole number, and money or a label's value in quotes, as in "$2.50"`

// summarizeErrors limits the size of a problem document, and formats huma's validation errors like the
// model's: the detail names the field, and values are omitted because they may be secrets.
func summarizeErrors(_ huma.Context, _ string, body any) (any, error) {
	problem, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	omitted := max(len(problem.Errors)-maxErrors, 0)
	problem.Errors = problem.Errors[:len(problem.Errors)-omitted]
	lines := make([]string, len(problem.Errors))
	for i, cause := range problem.Errors {
		cause.Value = nil
		if cause.Message == validation.MsgExpectedMatchAtLeastOneSchema {
			cause.Message = noAlternativeMatches
		}
		cause.Location = model.Shorten(strings.TrimPrefix(cause.Location, "body."), maxLocationBytes)
		cause.Message = model.Shorten(cause.Message, model.MaxMessageBytes)
		lines[i] = model.Problem{Field: cause.Location, Message: cause.Message}.String()
	}
	if omitted > 0 {
		lines = append(lines, "and "+model.FormatAmount(int64(omitted))+" more")
	}
	if problem.Detail != "validation failed" {
		lines = strings.SplitN(problem.Detail, "\n", maxErrors+1)
	}
	for i, line := range lines {
		lines[i] = model.Shorten(line, maxLocationBytes+model.MaxMessageBytes)
	}
	problem.Detail = strings.Join(lines, "\n")
	return problem, nil
}
