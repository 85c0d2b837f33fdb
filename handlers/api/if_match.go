package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"github.com/quotaline/quotaline/internal/write/control"
)

// Conditional adds the If-Match header to the input of a write.
type Conditional struct {
	IfMatch control.Precondition `header:"If-Match" doc:"The ETag from an earlier read; if the resource has changed since, the response is 412"`
}

// rejectUnsupportedIfMatch responds with 412 to a write that sends an ETag to an operation without
// [Conditional]. Ignoring the header would let the caller believe that the write was conditional.
func rejectUnsupportedIfMatch(ctx huma.Context, next func(huma.Context)) {
	op := ctx.Operation()
	isWrite := op.Method != http.MethodGet && op.OperationID != "preview-plan"
	isIfMatch := func(parameter *huma.Param) bool { return parameter.Name == "If-Match" }
	sent := strings.TrimSpace(ctx.Header("If-Match"))
	if sent != "" && sent != "*" && isWrite && !slices.ContainsFunc(op.Parameters, isIfMatch) {
		WriteProblem(humagin.Unwrap(ctx), http.StatusPreconditionFailed, "If-Match: this resource has no ETag; omit the header")
		return
	}
	next(ctx)
}
