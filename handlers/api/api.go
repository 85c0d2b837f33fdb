// Package api serves the admin API under /api/v1, and its OpenAPI document.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

const prefix = "/api/v1"

// Handler serves the admin API.
type Handler struct {
	Control *control.Control
	Report  *report.Report
	Auth    *auth.Auth
	// PublicURL is the base of links.
	PublicURL string
	Log       *slog.Logger

	api    huma.API
	bodies bodyBudget
	// publicFlushes limits how often customers' programs can make this instance store its usage early.
	publicFlushes *rate.Limiter
}

// Register adds the API to the router.
func (h *Handler) Register(router *gin.Engine) {
	config := huma.DefaultConfig("Quotaline admin API", "1")
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil // The docs page would load scripts from a CDN.
	config.OpenAPIPath = ""                                               // serveDocument serves the document instead.
	config.Formats = map[string]huma.Format{"application/json": boundedJSON, "json": boundedJSON}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{summarizeErrors}
	config.Servers = []*huma.Server{{URL: prefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	describeOptionals(config.Components.Schemas)
	describeAlternatives(config.Components.Schemas)

	h.api = humagin.NewWithGroup(router, router.Group(prefix, noStore, h.authenticate), config)
	h.bodies = newBodyBudget()
	h.registerConfig()
	h.registerPlans()
	h.registerAccounts()
	h.registerCredits()
	h.registerKeys()
	h.registerUsage()
	h.registerCounters()
	h.registerShadows()
	h.registerNetworks()
	h.registerTokens()
	h.registerOperators()
	h.registerPortal()
	h.registerSettings()
	h.registerOverview()
	h.registerEvents()
	h.registerWebhooks()
	h.registerMail()
	h.registerBilling()
	h.registerKeyUsage(router)
	describeChecks(h.api.OpenAPI())
	describeDeliveries(h.api.OpenAPI())
	serveDocument(router.Group(prefix, noStore), h.api.OpenAPI())
}

func noStore(c *gin.Context) {
	c.Header("Cache-Control", "no-store")
}

// rejectEmptyBooleans rejects a bare parameter such as ?dry_run, which would be read as false.
func rejectEmptyBooleans(ctx huma.Context, next func(huma.Context)) {
	c := humagin.Unwrap(ctx)
	for _, parameter := range ctx.Operation().Parameters {
		if value, given := c.GetQuery(parameter.Name); given && value == "" && parameter.Schema.Type == huma.TypeBoolean {
			WriteProblem(c, http.StatusBadRequest, parameter.Name+": needs a value, as in "+parameter.Name+"=true")
			return
		}
	}
	next(ctx)
}

// operation describes a route such as "GET /plans".
func operation(route, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, Tags: []string{strings.Split(path, "/")[1]}}
}

func createOperation(route, id, summary string) huma.Operation {
	op := operation(route, id, summary)
	op.DefaultStatus = http.StatusCreated
	return op
}

// handle registers an operation. It calls serve only if the request's actor has the permission.
func handle[In, Out any](h *Handler, required permission, op huma.Operation, serve func(context.Context, model.Actor, *In) (*Out, error)) {
	op.Description = required.describe()
	op.Middlewares = append(huma.Middlewares{required.authorize, rejectEmptyBooleans, rejectUnsupportedIfMatch, h.bodies.wait}, op.Middlewares...)
	if op.Method == http.MethodPost {
		op.Parameters = append(op.Parameters, idempotencyKey)
		op.Middlewares = append(op.Middlewares, h.serveIdempotently)
	}
	huma.Register(h.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := serve(ctx, actorOf(ctx), in)
		if err != nil {
			return nil, h.toProblem(ctx, err)
		}
		return out, nil
	})
}

type reply[Body any] struct {
	Body Body
}

func replyWith[Body any](body Body, err error) (*reply[Body], error) {
	return &reply[Body]{body}, err
}

type replyWithETag[Body any] struct {
	ETag string `header:"ETag"`
	Body Body
}

func withETag[Body any](body Body, revision int64) *replyWithETag[Body] {
	return &replyWithETag[Body]{model.ETag(revision), body}
}
