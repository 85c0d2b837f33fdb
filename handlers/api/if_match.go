package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
)

// refuseUncheckedIfMatch fails a write that sends an ETag to an operation without
// [Conditional]. Its target has no ETag, so none can match, and its caller must not
// be left to believe that the write was guarded.
func refuseUncheckedIfMatch(ctx huma.Context, next func(huma.Context)) {
	isIfMatch := func(parameter *huma.Param) bool { return parameter.Name == "If-Match" }
	sent := strings.TrimSpace(ctx.Header("If-Match"))
	if sent != "" && sent != "*" && isWrite(ctx.Operation()) && !slices.ContainsFunc(ctx.Operation().Parameters, isIfMatch) {
		WriteProblem(humagin.Unwrap(ctx), http.StatusPreconditionFailed, "If-Match: what this call changes has no ETag; leave the header out")
		return
	}
	next(ctx)
}

func isWrite(op *huma.Operation) bool {
	return op.Method != http.MethodGet && op.OperationID != "preview-plan"
}
