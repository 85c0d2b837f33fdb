package model

import "encoding/json"

// Optional is a field of a change. Left out, it keeps the stored value; given
// as null, it restores the default.
type Optional[T any] struct {
	Value   T
	Present bool
}

// Present returns an Optional that is given.
func Present[T any](value T) Optional[T] {
	return Optional[T]{Value: value, Present: true}
}

func presentIf[T any](given bool, value T) Optional[T] {
	if !given {
		return Optional[T]{}
	}
	return Present(value)
}

// IsZero makes omitzero leave out what is not given.
func (o Optional[T]) IsZero() bool { return !o.Present }

// MarshalJSON implements [json.Marshaler].
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Optional[T]) UnmarshalJSON(text []byte) error {
	o.Present = true
	return json.Unmarshal(text, &o.Value)
}

func (o Optional[T]) applyTo(field *T) {
	if o.Present {
		*field = o.Value
	}
}
