package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/write/control"
)

var idempotencyKey = &huma.Param{
	Name: "Idempotency-Key", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
	Description: "Any unique text. For 24 hours, a retry with the same token gets the first successful response and changes nothing. " +
		"Reusing the key with a different path, query or body gets 422.",
}

// defaultBody has the size limit and timeout that huma applies by default.
var defaultBody = rawBody{maxBytes: defaultMaxBodyBytes, timeout: 5 * time.Second}

// errNotSuccessful prevents a failed request's response from being stored.
var errNotSuccessful = errors.New("the request was not successful")

// serveIdempotently implements the Idempotency-Key header. It buffers the response, and sends it only
// after it has been committed together with the request's changes.
func (h *Handler) serveIdempotently(ctx huma.Context, next func(huma.Context)) {
	key := ctx.Header(idempotencyKey.Name)
	if key == "" {
		next(ctx)
		return
	}
	body, isRead := ctx.Context().Value(rawBodyKey{}).([]byte)
	if !isRead {
		defaultBody.read(ctx, func(ctx huma.Context) { h.serveIdempotently(ctx, next) })
		return
	}
	c := humagin.Unwrap(ctx)
	request := control.IdempotentRequest{
		Secret: auth.Bearer(ctx.Header("Authorization")), Key: key,
		Target: c.Request.URL.EscapedPath() + "?" + c.Request.URL.Query().Encode(), Body: body,
	}
	var failure response
	stored, err := h.Control.RunIdempotent(ctx.Context(), request, func(txCtx context.Context) ([]byte, error) {
		served := record(c, body, func() { next(huma.WithContext(ctx, txCtx)) })
		if served.Status >= http.StatusMultipleChoices {
			failure = served
			return nil, errNotSuccessful
		}
		return served.encode()
	})
	if errors.Is(err, errNotSuccessful) {
		failure.send(c)
		return
	}
	if err != nil {
		h.writeError(c, err)
		return
	}
	first, err := decodeResponse(stored)
	if err != nil {
		h.writeError(c, err)
		return
	}
	first.send(c)
}

// response is stored as a line of JSON, followed by the body.
type response struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"-"`
}

func (r response) encode() ([]byte, error) {
	head, err := json.Marshal(r)
	return slices.Concat(head, []byte("\n"), r.Body), err
}

func decodeResponse(stored []byte) (response, error) {
	head, body, _ := bytes.Cut(stored, []byte("\n"))
	r := response{Body: body}
	err := json.Unmarshal(head, &r)
	return r, err
}

func (r response) send(c *gin.Context) {
	maps.Copy(c.Writer.Header(), r.Header)
	c.Status(r.Status)
	_, _ = c.Writer.Write(r.Body) // A client that has disconnected can retry the request.
}

// record runs serve with a body that was already read, and returns the response without sending it.
func record(c *gin.Context, body []byte, serve func()) response {
	writer, request := c.Writer, c.Request
	defer func() { c.Writer, c.Request = writer, request }()

	recorded := &recorder{ResponseWriter: writer, response: response{Status: http.StatusOK, Header: http.Header{}}}
	reread := *request
	reread.Body = io.NopCloser(bytes.NewReader(body))
	c.Writer, c.Request = recorded, &reread
	serve()
	return recorded.response
}

// recorder is a [gin.ResponseWriter] that buffers the response.
type recorder struct {
	gin.ResponseWriter
	response response
}

func (r *recorder) Header() http.Header    { return r.response.Header }
func (r *recorder) WriteHeader(status int) { r.response.Status = status }
func (r *recorder) WriteHeaderNow()        {}
func (r *recorder) Flush()                 {}

func (r *recorder) Write(data []byte) (int, error) {
	r.response.Body = append(r.response.Body, data...)
	return len(data), nil
}

func (r *recorder) WriteString(text string) (int, error) {
	return r.Write([]byte(text))
}
