package api

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// checkBatch is [wire.Batch], with the type that each check is decoded into.
type checkBatch struct {
	Checks []wire.Check `json:"checks" nullable:"false" maxItems:"1000"`
}

type checkResults struct {
	Results []wire.Answer `json:"results" nullable:"false" doc:"An answer for each check, in order"`
}

// describeChecks documents the /check routes, which package check serves outside the API's prefix.
func describeChecks(document *huma.OpenAPI) {
	for _, op := range slices.Concat(tokenChecks(document), gatewayChecks(document)) {
		document.AddOperation(&op)
		document.Paths[op.Path].Servers = []*huma.Server{{URL: "/", Description: "--listen, or --check-listen"}}
	}
}

// tokenChecks describes the routes that the operator's own servers call with a token.
func tokenChecks(document *huma.OpenAPI) []huma.Operation {
	call := func(route, id, summary string, body *huma.Schema, errorStatuses ...int) huma.Operation {
		op := operation(route, id, summary)
		op.Description, op.RequestBody = permission(model.Actor.MayCheck).describe(), jsonRequest(body)
		op.Responses = checkResponses(document, append(errorStatuses, http.StatusBadRequest, http.StatusUnauthorized, http.StatusRequestEntityTooLarge)...)
		return op
	}
	batch := call("POST /check/batch", "check-batch", "Decide many checks independently", schemaOf[checkBatch](document))
	batch.Responses["200"] = &huma.Response{Description: "Every check was answered", Content: jsonContent(schemaOf[checkResults](document))}
	return []huma.Operation{
		call("POST /check", "check", "Decide whether a request may go ahead, and charge it", schemaOf[wire.Check](document),
			http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable),
		batch,
		call("POST /check/settle", "settle-reservation", "Free a reservation's slots, and charge its final cost", schemaOf[wire.Settle](document),
			http.StatusGone, http.StatusServiceUnavailable),
		call("POST /check/extend", "extend-reservation", "Hold a reservation's slots for longer", schemaOf[wire.Extend](document),
			http.StatusGone, http.StatusServiceUnavailable),
	}
}

// gatewayChecks describes the checks by key and by address, with their nginx and Envoy variants.
func gatewayChecks(document *huma.OpenAPI) (ops []huma.Operation) {
	document.Components.SecuritySchemes["key"] = &huma.SecurityScheme{Type: "apiKey", In: "header", Name: "X-API-Key", Description: "A customer's key"}
	document.Components.SecuritySchemes["bearerKey"] = &huma.SecurityScheme{Type: "http", Scheme: "bearer", Description: "A customer's key, or a JWT of --jwt-issuer"}
	address := textHeader("X-Forwarded-For", "The client's address; trusted only from --trusted-proxies")
	forwarded := []*huma.Param{
		address, textHeader("X-Forwarded-Method", "The client's method; GET by default"), textHeader("X-Forwarded-Uri", "The client's path and query"),
		textHeader("Origin", "The client's origin, for the setting cors_origins and a key's origins"),
	}
	responses := checkResponses(document,
		http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable)

	byKey := operation("GET /check", "check-key", "Check a gateway's request by its key, or without one on the anonymous plan")
	byKey.Security = []map[string][]string{{"key": {}}, {"bearerKey": {}}, {}}
	byAddress := operation("GET /check/ip/{plan}", "check-address", "Check a gateway's request by its address alone")
	byAddress.Security, byAddress.Parameters = noSecurity, []*huma.Param{requiredParam("path", "plan", "A plan whose rules are all per address")}

	for _, base := range []huma.Operation{byKey, byAddress} {
		for _, variant := range []struct {
			path, id, description string
			parameters            []*huma.Param
			responses             map[string]*huma.Response
		}{
			{"", "", "For Caddy, Traefik and others that pass a denial on to the client.", forwarded, responses},
			{"/nginx", "-nginx", "For nginx: every denial is a 403.", forwarded, checkResponses(document, http.StatusForbidden)},
			{
				"/envoy/{path}", "-envoy", "For Envoy. It takes any method, which it reads as the client's.",
				[]*huma.Param{requiredParam("path", "path", "The client's path, which may hold slashes"), address},
				responses,
			},
		} {
			op := base
			op.Path, op.OperationID, op.Description = base.Path+variant.path, base.OperationID+variant.id, variant.description
			op.Parameters, op.Responses = slices.Concat(base.Parameters, variant.parameters), variant.responses
			ops = append(ops, op)
		}
	}
	return ops
}

func checkResponses(document *huma.OpenAPI, errorStatuses ...int) map[string]*huma.Response {
	answer := &huma.MediaType{Schema: schemaOf[wire.Answer](document)}
	responses := map[string]*huma.Response{
		"200": {Description: "Allowed", Headers: answerHeaders(document), Content: map[string]*huma.MediaType{"application/json": answer}},
	}
	for _, status := range errorStatuses {
		responses[strconv.Itoa(status)] = &huma.Response{
			Description: http.StatusText(status), Headers: answerHeaders(document), Content: map[string]*huma.MediaType{"application/problem+json": answer},
		}
	}
	return responses
}

// answerHeaders adds the response headers of a check to the components, and returns references to them.
func answerHeaders(document *huma.OpenAPI) map[string]*huma.Header {
	references := map[string]*huma.Header{}
	document.Components.Headers = map[string]*huma.Header{}
	for _, header := range []struct{ name, schemaType, description string }{
		{wire.HeaderLimit, huma.TypeInteger, "The limit of the most restrictive rule"},
		{wire.HeaderRemaining, huma.TypeInteger, "The remaining amount of the most restrictive rule"},
		{wire.HeaderUsed, huma.TypeInteger, "The used amount of the most restrictive rule"},
		{wire.HeaderReset, huma.TypeInteger, "When the most restrictive rule resets, in epoch seconds"},
		{wire.HeaderResource, huma.TypeString, "The name of the most restrictive rule"},
		{wire.HeaderRateLimit, huma.TypeString, "The most restrictive rule, as in the IETF's draft of rate limit headers"},
		{wire.HeaderPolicy, huma.TypeString, "The matching rules, as in the IETF's draft of rate limit headers"},
		{wire.HeaderRetryAfter, huma.TypeInteger, "Seconds until a retry can succeed; absent if waiting cannot help"},
		{wire.HeaderAccount, huma.TypeString, "When allowed: the account's name, or empty"},
		{wire.HeaderPlan, huma.TypeString, "When allowed: the plan's name"},
		{wire.HeaderKey, huma.TypeString, "When allowed: the key's name, or empty"},
		{wire.HeaderExternalID, huma.TypeString, "When allowed: the account's external_id, or empty. Spaces, % and all but printable ASCII are percent-encoded."},
		{wire.HeaderReason, huma.TypeString, "On a denial: the reason"},
		{wire.HeaderStatus, huma.TypeInteger, "For nginx: the status that the 403 replaces"},
	} {
		document.Components.Headers[header.name] = &huma.Header{Description: header.description, Schema: &huma.Schema{Type: header.schemaType}}
		references[header.name] = &huma.Header{Ref: "#/components/headers/" + header.name}
	}
	return references
}
