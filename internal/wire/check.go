// Package wire defines the HTTP format of /check: its bodies, statuses and headers.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"strconv"
	"strings"
)

// The size limits of request bodies.
const (
	MaxCheckBytes  = 64 << 10
	MaxBatchBytes  = 1 << 20
	MaxBatchChecks = 1000
)

// Check is the body of POST /check.
type Check struct {
	Key        string                `json:"key,omitempty" doc:"The customer's secret"`
	Account    string                `json:"account,omitempty" doc:"An account's name, instead of a key"`
	ExternalID string                `json:"external_id,omitempty" doc:"An account's external_id, instead of a key. An unknown one creates an account on the default plan."`
	Plan       string                `json:"plan,omitempty" doc:"A plan's name, with user or ip, for a subject without an account"`
	User       string                `json:"user,omitempty" doc:"Opaque text of up to 256 bytes"`
	IP         string                `json:"ip,omitempty"`
	Origin     string                `json:"origin,omitempty" doc:"The request's Origin header, for a key that has origins"`
	Route      string                `json:"route,omitempty" example:"POST /links"`
	Cost       *Amount               `json:"cost,omitempty" doc:"Replaces the plan's cost for the route"`
	Units      map[string]UnitAmount `json:"units,omitempty" doc:"Amounts for the rules that count a unit, and for prices. On a plan with prices, spend may be money such as $0.25."`
	Labels     map[string]string     `json:"labels,omitempty" doc:"Up to 8 labels, such as the model, for the rules and prices that name them"`
	Peek       bool                  `json:"peek,omitempty" doc:"Answer without charging"`

	IdempotencyKey string  `json:"idempotency_key,omitempty" doc:"Makes a repeat within five minutes free"`
	Reserve        bool    `json:"reserve,omitempty" doc:"Ask for a reservation, to settle later"`
	TTL            *Amount `json:"ttl_ms,omitempty" doc:"How long the reservation holds its slots"`
}

// Batch is the body of POST /check/batch. Each check is decoded separately, so that an invalid check
// does not fail the others.
type Batch struct {
	Checks []json.RawMessage `json:"checks"`
}

// Settle is the body of POST /check/settle.
type Settle struct {
	Reservation string                `json:"reservation"`
	Cost        *Amount               `json:"cost,omitempty"`
	Units       map[string]UnitAmount `json:"units,omitempty"`
}

// Extend is the body of POST /check/extend.
type Extend struct {
	Reservation string  `json:"reservation"`
	TTL         *Amount `json:"ttl_ms,omitempty"`
}

// Amount is an integer in any JSON notation, because languages that have only floats write 5 as 5.0 and
// a million as 1e6. Any other value decodes to -1, so that range validation rejects it later with an
// error that names the field.
type Amount int64

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Amount) UnmarshalJSON(text []byte) error {
	const maxBytes, precisionBits = 40, 256
	*a = -1
	if integer, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		*a = Amount(integer)
	} else if string(text) == "null" {
		*a = 0
	} else if len(text) <= maxBytes {
		if number, ok := new(big.Float).SetPrec(precisionBits).SetString(string(text)); ok {
			if integer, accuracy := number.Int64(); accuracy == big.Exact {
				*a = Amount(integer)
			}
		}
	}
	return nil
}

// UnitAmount is an [Amount], or text that the server may read as money.
type UnitAmount struct {
	Amount Amount
	Text   string
}

// UnmarshalJSON implements [json.Unmarshaler].
func (u *UnitAmount) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		u.Amount = -1
		return json.Unmarshal(text, &u.Text)
	}
	return u.Amount.UnmarshalJSON(text)
}

// MarshalJSON implements [json.Marshaler].
func (u UnitAmount) MarshalJSON() ([]byte, error) {
	return json.Marshal(u.Amount)
}

// Decode parses one JSON object into a request body of this package. Empty input is an empty object.
// The error names the invalid field but never quotes its value.
func Decode[Body any](text []byte, body *Body) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errors.New("the body must be a JSON object")
		}
		return fmt.Errorf("%s: must be %s", mismatch.Field, describeType(mismatch.Type))
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil && strings.HasPrefix(err.Error(), "json: unknown field"):
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	case err != nil:
		return fmt.Errorf("the body is not valid JSON: %w", err)
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return errors.New("the body is not valid JSON: text follows the object")
	}
	return nil
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
