package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// serveDocument serves the OpenAPI document in versions 3.1 and 3.0, as JSON and YAML. It replaces
// huma's own routes, which would keep the webhooks field although version 3.0 does not have it.
func serveDocument(routes gin.IRoutes, document *huma.OpenAPI) {
	downgraded := *document
	downgraded.Webhooks = nil
	downgraded.Extensions = map[string]any{"x-webhooks": document.Webhooks}
	for path, format := range map[string]struct {
		contentType string
		encode      func() ([]byte, error)
	}{
		"/openapi.json":     {"application/openapi+json", func() ([]byte, error) { return json.Marshal(document) }},
		"/openapi.yaml":     {"application/openapi+yaml", document.YAML},
		"/openapi-3.0.json": {"application/openapi+json", downgraded.Downgrade},
		"/openapi-3.0.yaml": {"application/openapi+yaml", downgraded.DowngradeYAML},
	} {
		encoded := sync.OnceValues(format.encode)
		routes.GET(path, func(c *gin.Context) {
			text, err := encoded()
			if err != nil {
				WriteProblem(c, http.StatusInternalServerError, "the document cannot be encoded: "+err.Error())
				return
			}
			c.Data(http.StatusOK, format.contentType, text)
		})
	}
}

// describeDeliveries documents the webhook request for each type of event.
func describeDeliveries(document *huma.OpenAPI) {
	event := schemaOf[model.Event](document)
	document.Webhooks = map[string]*huma.PathItem{}
	for _, eventType := range document.Components.Schemas.SchemaFromRef(event.Ref).Properties["type"].Enum {
		name := eventType.(string)
		document.Webhooks[name] = &huma.PathItem{Post: &huma.Operation{
			Summary: "Delivers an event of the type " + name, Tags: []string{"webhooks"},
			Description: "Signed as in the Standard Webhooks specification. An event may arrive more than once.",
			Security:    noSecurity,
			Parameters: []*huma.Param{
				requiredParam("header", standardwebhooks.HeaderWebhookID, "The event's id, which is the same in every attempt"),
				requiredParam("header", standardwebhooks.HeaderWebhookTimestamp, "The time of this attempt, in epoch seconds"),
				requiredParam("header", standardwebhooks.HeaderWebhookSignature, `"v1," and the base64 HMAC-SHA256 of id.timestamp.body`),
			},
			RequestBody: jsonRequest(event),
			Responses: map[string]*huma.Response{
				"2XX":     {Description: "The event is delivered"},
				"410":     {Description: "The webhook is disabled"},
				"default": {Description: "The delivery is retried, no sooner than a Retry-After header asks"},
			},
		}}
	}
}

// describeOptionals gives each [model.Optional] the schema of the type that it wraps.
func describeOptionals(schemas huma.Registry) {
	describeOptional[string](schemas)
	describeOptional[[]byte](schemas)
	describeOptional[bool](schemas)
	describeOptional[*int64](schemas)
	describeOptional[[]int64](schemas)
	describeOptional[[]string](schemas)
	describeOptional[model.DateTime](schemas)
	describeOptional[[]model.OverrideInput](schemas)
	describeOptional[model.Labels](schemas)
	describeOptional[model.Metadata](schemas)
	describeOptional[*model.NextPlan](schemas)
}

func describeOptional[T any](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[model.Optional[T]](), reflect.TypeFor[T]())
}

// describeAlternatives describes the types that a request can write in two ways.
func describeAlternatives(schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[model.AmountText](), reflect.TypeFor[amountSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[model.Optional[model.AmountText]](), reflect.TypeFor[amountSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.UnitAmount](), reflect.TypeFor[amountSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[model.LabelValues](), reflect.TypeFor[labelValuesSchema]())
}

type amountSchema struct{}

// Schema implements [huma.SchemaProvider].
func (amountSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeInteger, Format: "int64", Description: "A whole number; for money, of millionths"},
		{Type: huma.TypeString, Description: `Money, such as "$2.50" or "2.50 USD"`},
	}}
}

type labelValuesSchema struct{}

// Schema implements [huma.SchemaProvider].
func (labelValuesSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}}}}
}

// noSecurity marks an operation as needing no token, which the document requires by default.
var noSecurity = []map[string][]string{}

func schemaOf[T any](document *huma.OpenAPI) *huma.Schema {
	return document.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func jsonRequest(schema *huma.Schema) *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: jsonContent(schema)}
}

func jsonContent(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

func textHeader(name, description string) *huma.Param {
	return &huma.Param{Name: name, In: "header", Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

func requiredParam(in, name, description string) *huma.Param {
	return &huma.Param{Name: name, In: in, Required: true, Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

// releasedSchemaNames maps the name of a renamed Go type to the schema name under which
// it was released. Generated clients name their types after schemas, so those must not change.
var releasedSchemaNames = map[string]string{
	"UpgradeRequestBody": "Wish",
	"CreatedRequest":     "FiledWish",
	"CounterValue":       "Spending",
	"Refusal":            "RefusedCheck",
	"WebhookChange":      "MoveWebhookInputBody",
	"Totals":             "PreviewTotals",
	"TopUp":              "TopUpInputBody",
	"TrialResult":        "Verdict",
}

func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	return cmp.Or(releasedSchemaNames[name], name)
}
