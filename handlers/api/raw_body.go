package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/model"
)

// defaultMaxBodyBytes is the body size limit of most routes.
const defaultMaxBodyBytes = 1 << 20

// rawBody describes a body that its handler decodes itself. Huma would build a tree of the whole body
// in memory, and then an error for every invalid item.
type rawBody struct {
	contentType string
	schema      *huma.Schema
	maxBytes    int64
	timeout     time.Duration
}

type rawBodyKey struct{}

// handleRaw is like [handle], but passes the body to serve as bytes. An operation that accepts large
// bodies buffers at most twice its size limit and serves one request at a time, so its memory use does
// not grow with the number of callers.
func handleRaw[In, Out any](
	h *Handler, required permission, op huma.Operation, body rawBody, serve func(context.Context, model.Actor, *In, []byte) (*Out, error),
) {
	middlewares := huma.Middlewares{body.read}
	if body.maxBytes > defaultMaxBodyBytes {
		oneAtATime := limitInFlight(1, func(*http.Request) int64 { return 1 })
		middlewares = huma.Middlewares{body.rejectOversized, limitInFlight(2*body.maxBytes, body.bytesToReserve), body.read, oneAtATime}
	}
	op.Middlewares = append(op.Middlewares, middlewares...)
	op.MaxBodyBytes = body.maxBytes
	handle(h, required, op, func(ctx context.Context, actor model.Actor, in *In) (*Out, error) {
		return serve(ctx, actor, in, ctx.Value(rawBodyKey{}).([]byte))
	})

	// The body is documented only after registration, because huma would otherwise read it itself.
	path := h.api.OpenAPI().Paths[op.Path]
	registered := path.Post
	if op.Method == http.MethodPut {
		registered = path.Put
	}
	registered.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{body.contentType: {Schema: body.schema}}}
}

// rejectOversized rejects a body whose Content-Length is too large, before it waits for the budget.
func (b rawBody) rejectOversized(ctx huma.Context, next func(huma.Context)) {
	if humagin.Unwrap(ctx).Request.ContentLength > b.maxBytes {
		b.writeTooLarge(ctx)
		return
	}
	next(ctx)
}

func (b rawBody) writeTooLarge(ctx huma.Context) {
	WriteProblem(humagin.Unwrap(ctx), http.StatusRequestEntityTooLarge,
		fmt.Sprintf("the body is larger than %s; send it in parts", humanize.IBytes(uint64(b.maxBytes))))
}

// bytesToReserve returns a request's share of the route's budget. A small body needs none.
func (b rawBody) bytesToReserve(request *http.Request) int64 {
	switch length := request.ContentLength; {
	case length < 0: // The length is unknown.
		return b.maxBytes
	case length > defaultMaxBodyBytes:
		return length
	}
	return 0
}

func (b rawBody) read(ctx huma.Context, next func(huma.Context)) {
	c := humagin.Unwrap(ctx)
	_ = ctx.SetReadDeadline(time.Now().Add(b.timeout)) // If the connection is broken, the read fails too.
	text, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, b.maxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		b.writeTooLarge(ctx)
		return
	}
	if err != nil {
		WriteProblem(c, http.StatusRequestTimeout, "the request body was incomplete; send it again")
		return
	}
	_ = ctx.SetReadDeadline(time.Time{}) // After an empty body, the deadline would cancel the request.
	next(huma.WithValue(ctx, rawBodyKey{}, text))
}

// limitInFlight returns a middleware that limits the total weight of the requests being served.
func limitInFlight(total int64, weigh func(*http.Request) int64) func(huma.Context, func(huma.Context)) {
	available := semaphore.NewWeighted(total)
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humagin.Unwrap(ctx)
		if weight := weigh(c.Request); weight > 0 {
			if available.Acquire(ctx.Context(), weight) != nil {
				WriteProblem(c, http.StatusServiceUnavailable, "the request was cancelled while it was queued; send it again")
				return
			}
			defer available.Release(weight)
		}
		next(ctx)
	}
}
