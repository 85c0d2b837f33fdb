package model

import "encoding/json"

// Optional is a field of a partial update. If it is omitted, the stored value is kept. If it is null,
// the default is restored.
type Optional[T any] struct {
	Value   T
	Present bool
}

// Present returns an Optional that holds the value.
func Present[T any](value T) Optional[T] {
	return Optional[T]{Value: value, Present: true}
}

func presentIf[T any](present bool, value T) Optional[T] {
	if !present {
		return Optional[T]{}
	}
	return Present(value)
}

func presentIfAny[T any](list []T) Optional[[]T] {
	return presentIf(len(list) > 0, list)
}

// IsZero makes the omitzero option omit a field that is not present.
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
