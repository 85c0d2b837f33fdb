package check

import (
	"context"
	"io"
	"net/http"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// serveAuthenticated answers a JSON request from one of the operator's own servers.
func serveAuthenticated[Body any](ctx context.Context, h *Handler, w responseWriter, r *request, decide func(context.Context, *Body, *enforce.Result)) {
	result := newResult()
	var body Body
	if h.authorize(r, &result.Answer) && readBody(r, wire.MaxCheckBytes, &body, &result.Answer) {
		decide(ctx, &body, result)
	}
	send(w, result)
}

func (h *Handler) authorize(r *request, a *wire.Answer) bool {
	actor, _ := h.Auth.TokenActor(first(r.header.Values("Authorization")))
	if actor.MayCheck() != nil {
		a.Refuse(wire.TokenInvalid, "send an admin, provision or check token that has not expired as a bearer token; a customer's key goes in the body, or to GET /check")
		return false
	}
	return true
}

func readBody[Body any](r *request, limit int, body *Body, a *wire.Answer) bool {
	text, err := io.ReadAll(io.LimitReader(r.body, int64(limit)+1))
	switch {
	case err != nil:
		a.Refuse(wire.BadRequest, "the request body is incomplete")
	case len(text) > limit:
		refuseTooLarge(a, "the body", limit)
	default:
		if err := wire.Decode(text, body); err != nil {
			a.Refuse(wire.BadRequest, err.Error())
		}
	}
	return a.Problem == nil
}

func refuseTooLarge(a *wire.Answer, what string, limit int) {
	a.Refuse(wire.BadRequest, what+" is larger than "+humanize.IBytes(uint64(limit)))
	a.SetStatus(http.StatusRequestEntityTooLarge)
}
