package api

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/internal/write/configfile"
	"github.com/quotaline/quotaline/internal/write/control"
)

// CounterInput holds the parameters that the operations on a single counter share.
type CounterInput struct {
	Conditional
	Rule string `path:"rule"`
}

type accountCounterInput struct {
	AccountPath
	CounterInput
}

type planCounterInput struct {
	PlanPath
	CounterInput
}

type accountCounterInputBody struct {
	Used  model.AmountText `json:"used" doc:"The counter's new usage; 0 resets it"`
	Key   string           `json:"key,omitempty" doc:"The key's name, for a rule per key"`
	User  string           `json:"user,omitempty"`
	IP    string           `json:"ip,omitempty"`
	Label string           `json:"label,omitempty" doc:"The label's value, for a rule with by"`
}

// planCounterInputBody is a separate type because it was released as a separate schema.
type planCounterInputBody accountCounterInputBody

type countersInputBody struct {
	Counters []control.CounterValue `json:"counters" nullable:"false" maxItems:"100000"`
}

type countersSet struct {
	Set int `json:"set"`
}

func (h *Handler) registerCounters() {
	accountBody, planBody := jsonBody[accountCounterInputBody](h, defaultMaxBodyBytes), jsonBody[planCounterInputBody](h, defaultMaxBodyBytes)
	handleRaw(h, admins, operation("PUT /accounts/{account}/counters/{rule}", "set-account-counter", "Set or reset the usage of an account's counter"), accountBody,
		func(ctx context.Context, actor model.Actor, in *accountCounterInput, text []byte) (*reply[wire.Standing], error) {
			return h.setCounter(ctx, actor, control.Counter{Account: in.Account}, in.CounterInput, text)
		})

	handleRaw(h, admins, operation("PUT /plans/{plan}/counters/{rule}", "set-plan-counter", "Set a counter of a subject without an account"), planBody,
		func(ctx context.Context, actor model.Actor, in *planCounterInput, text []byte) (*reply[wire.Standing], error) {
			return h.setCounter(ctx, actor, control.Counter{Plan: in.Plan}, in.CounterInput, text)
		})

	handleRaw(h, admins, operation("PUT /counters", "set-counters", "Import the usage of many counters"), jsonBody[countersInputBody](h, 32<<20),
		func(ctx context.Context, actor model.Actor, _ *struct{}, text []byte) (*reply[countersSet], error) {
			body, source, err := decodeBody[countersInputBody](text)
			if err != nil {
				return nil, err
			}
			err = h.Control.SetCounters(ctx, actor, body.Counters)
			return replyWith(countersSet{len(body.Counters)}, source.Locate(err))
		})
}

func (h *Handler) setCounter(ctx context.Context, actor model.Actor, counter control.Counter, in CounterInput, text []byte) (*reply[wire.Standing], error) {
	body, _, err := decodeBody[accountCounterInputBody](text)
	if err != nil {
		return nil, err
	}
	counter.Rule, counter.Key, counter.User, counter.IP, counter.Label = in.Rule, body.Key, body.User, body.IP, body.Label
	return replyWith(h.Control.SetCounter(ctx, actor, counter, body.Used, in.IfMatch))
}

func jsonBody[Body any](h *Handler, maxBytes int64) rawBody {
	return rawBody{contentType: "application/json", schema: schemaOf[Body](h.api.OpenAPI()), maxBytes: maxBytes, timeout: time.Minute}
}

// decodeBody decodes a body with the lenient rules of config files. If that fails and the body is not
// valid JSON, the response is 400, as on other routes.
func decodeBody[Body any](text []byte) (Body, configfile.Source, error) {
	body, source, err := configfile.Decode[Body](text)
	switch {
	case errors.Is(err, configfile.ErrEmpty):
		err = huma.Error400BadRequest("the body is empty; it needs a JSON object")
	case err != nil && !json.Valid(text):
		err = huma.Error400BadRequest(err.Error())
	}
	return body, source, err
}
