package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
)

// budgetBytes fits one body of the default maximum size, plus several of a typical size.
const budgetBytes = defaultMaxBodyBytes + defaultMaxBodyBytes/4

// bodyBudget limits the total size of the JSON bodies that are processed at once. Validation builds a
// tree of the body and lists every error in it, which can take a few hundred times the body's size.
// Viewers have a separate budget, so that they cannot delay a write.
type bodyBudget struct {
	admins, viewers func(huma.Context, func(huma.Context))
}

func newBodyBudget() bodyBudget {
	return bodyBudget{admins: limitInFlight(budgetBytes, bodyBytes), viewers: limitInFlight(budgetBytes, bodyBytes)}
}

func bodyBytes(request *http.Request) int64 {
	if request.ContentLength < 0 { // The length is unknown.
		return defaultMaxBodyBytes
	}
	return min(request.ContentLength, defaultMaxBodyBytes)
}

// wait blocks a request, before its body is read, until the body fits in the budget.
func (b bodyBudget) wait(ctx huma.Context, next func(huma.Context)) {
	switch {
	case ctx.Operation().MaxBodyBytes > defaultMaxBodyBytes: // handleRaw gives such a route its own budget.
		next(ctx)
	case actorOf(ctx.Context()).Role == model.RoleAdmin:
		b.admins(ctx, next)
	default:
		b.viewers(ctx, next)
	}
}
