package configfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// field describes a struct field, as its tags declare it.
type field struct {
	name     string
	index    []int
	required bool
	maxItems int // maxItems is 0 if the tag is absent.
}

// in returns the field of a struct, and allocates any embedded pointer on the way to it.
func (f field) in(value reflect.Value) reflect.Value {
	for _, i := range f.index {
		if value.Kind() == reflect.Pointer {
			if value.IsNil() {
				value.Set(reflect.New(value.Type().Elem()))
			}
			value = value.Elem()
		}
		value = value.Field(i)
	}
	return value
}

func structFields(t reflect.Type) (fields []field) {
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous {
			continue
		}
		name, _, optional := strings.Cut(f.Tag.Get("json"), ",")
		maxItems, _ := strconv.Atoi(f.Tag.Get("maxItems"))
		fields = append(fields, field{name: name, index: f.Index, required: !optional, maxItems: maxItems})
	}
	return fields
}

const commaInBracesMessage = "a comma inside braces ends the value; write the number without commas, with a dot before any decimals, as in 10000 or $1.50"

// restOfNumber matches what follows the comma in "10,000", "$1,5" or "1,000.50 USD".
var restOfNumber = regexp.MustCompile(`^\d{1,6}(\.\d+)?( ?[\p{Sc}A-Z]{1,3})?$`)

func unknownFieldMessage(e entry, fields []field) string {
	const maxTypoDistance = 2
	lacksValue := e.value.Kind == yamltree.Null
	switch {
	case e.key.Kind == yamltree.List, e.key.Kind == yamltree.Mapping:
		return "a field's name must be a single word; the fields here are " + joinNames(fields)
	case lacksValue && restOfNumber.MatchString(e.key.Value):
		return commaInBracesMessage
	case lacksValue && (strings.Contains(e.name, ":") || len(e.name) >= model.MinSecretLength): // Do not echo a possible secret.
		return `a field is missing its ": "; write it as "name: value", with the space`
	case len(e.name) <= 64:
		for _, f := range fields {
			if levenshtein.ComputeDistance(e.name, f.name) <= maxTypoDistance {
				return fmt.Sprintf("unknown field %.64q; did you mean %q?", e.key.Value, f.name)
			}
		}
	}
	return fmt.Sprintf("unknown field %.64q; the fields here are %s", e.key.Value, joinNames(fields))
}

func joinNames(fields []field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}
