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

// smallBodyBytes is the limit of an ordinary route, within which a body needs no room reserved.
const smallBodyBytes = 1 << 20

// rawBody describes a body that its handler decodes, since huma would first build a
// tree of it in memory, and then an error for every item.
type rawBody struct {
	contentType string
	schema      *huma.Schema
	maxBytes    int64
	timeout     time.Duration
}

type rawBodyKey struct{}

// handleRaw is [handle] for an operation that is given its body as bytes. One that
// takes large bodies holds at most two of the largest, and serves one request at a
// time, so its memory does not grow with the number of callers.
func handleRaw[In, Out any](
	h *Handler, needs permission, op huma.Operation, body rawBody, serve func(context.Context, model.Actor, *In, []byte) (*Out, error),
) {
	middlewares := huma.Middlewares{body.read}
	if body.maxBytes > smallBodyBytes {
		middlewares = huma.Middlewares{body.refuseLarger, limitTotal(2*body.maxBytes, body.room), body.read, oneAtATime()}
	}
	op.Middlewares, op.MaxBodyBytes = append(op.Middlewares, middlewares...), body.maxBytes
	handle(h, needs, op, func(ctx context.Context, actor model.Actor, in *In) (*Out, error) {
		return serve(ctx, actor, in, ctx.Value(rawBodyKey{}).([]byte))
	})

	// Huma would read a body that was described before the operation was registered.
	path := h.api.OpenAPI().Paths[op.Path]
	registered := map[string]*huma.Operation{http.MethodPost: path.Post, http.MethodPut: path.Put}[op.Method]
	registered.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{body.contentType: {Schema: body.schema}}}
}

// refuseLarger spares a body that is known to be too large the wait for room.
func (b rawBody) refuseLarger(ctx huma.Context, next func(huma.Context)) {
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

// room returns the bytes to reserve for a request's body.
func (b rawBody) room(request *http.Request) int64 {
	switch length := request.ContentLength; {
	case length < 0: // unknown
		return b.maxBytes
	case length > smallBodyBytes:
		return length
	}
	return 0
}

func (b rawBody) read(ctx huma.Context, next func(huma.Context)) {
	c := humagin.Unwrap(ctx)
	_ = ctx.SetReadDeadline(time.Now().Add(b.timeout)) // a broken connection fails the read
	text, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, b.maxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		b.writeTooLarge(ctx)
		return
	}
	if err != nil {
		WriteProblem(c, http.StatusRequestTimeout, "the body did not arrive whole; send it again")
		return
	}
	_ = ctx.SetReadDeadline(time.Time{}) // after an empty body, the deadline would cancel the request
	next(huma.WithValue(ctx, rawBodyKey{}, text))
}

func oneAtATime() func(huma.Context, func(huma.Context)) {
	return limitTotal(1, func(*http.Request) int64 { return 1 })
}

// limitTotal makes a request wait until its weight fits beside those being served.
func limitTotal(total int64, weigh func(*http.Request) int64) func(huma.Context, func(huma.Context)) {
	available := semaphore.NewWeighted(total)
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humagin.Unwrap(ctx)
		if weight := weigh(c.Request); weight > 0 {
			if available.Acquire(ctx.Context(), weight) != nil {
				WriteProblem(c, http.StatusServiceUnavailable, "the request ended while it waited for others; send it again")
				return
			}
			defer available.Release(weight)
		}
		next(ctx)
	}
}
