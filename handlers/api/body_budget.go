package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
)

// budgetBytes has room for the largest body of an ordinary route, and for usual ones beside it.
const budgetBytes = smallBodyBytes + smallBodyBytes/4

// bodyBudget bounds the bytes of JSON that ordinary routes serve at once. Validation
// builds a tree of a body and lists every error in it, which can take a few hundred
// times its size. Viewers have their own budget, so that they cannot hold up a write.
type bodyBudget struct {
	admins, viewers func(huma.Context, func(huma.Context))
}

func newBodyBudget() bodyBudget {
	return bodyBudget{admins: limitTotal(budgetBytes, bodyBytes), viewers: limitTotal(budgetBytes, bodyBytes)}
}

func bodyBytes(request *http.Request) int64 {
	if request.ContentLength < 0 { // unknown
		return smallBodyBytes
	}
	return min(request.ContentLength, smallBodyBytes)
}

// wait holds a request back, with its body unread, until the budget has room.
func (b bodyBudget) wait(ctx huma.Context, next func(huma.Context)) {
	switch {
	case ctx.Operation().MaxBodyBytes > smallBodyBytes: // it has a budget of its own
		next(ctx)
	case actorOf(ctx.Context()).Role == model.RoleAdmin:
		b.admins(ctx, next)
	default:
		b.viewers(ctx, next)
	}
}
