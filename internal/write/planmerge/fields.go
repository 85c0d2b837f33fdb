package planmerge

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// mergeFields does a three-way merge of a struct. It finds the fields by reflection,
// so that a new one cannot be forgotten.
func mergeFields[T model.Plan | listItem](prefix string, base, theirs, mine T, amount func(*T, int64) string) (merged T, conflicts []Conflict) {
	conflict := func(field string, their, my reflect.Value) {
		conflicts = append(conflicts, Conflict{Field: field, Theirs: valueText(&theirs, their, amount), Mine: valueText(&mine, my, amount)})
	}
	merged = mine // Each result below starts as the value in mine.
	for field, result := range reflect.ValueOf(&merged).Elem().Fields() {
		original, their := reflect.ValueOf(base).FieldByIndex(field.Index), reflect.ValueOf(theirs).FieldByIndex(field.Index)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name = prefix + strings.ReplaceAll(name, "_", " ")
		switch {
		case sameValue(result, original):
			result.Set(their)
		case sameValue(their, original), sameValue(their, result):
		case field.Type == reflect.TypeFor[amounts]():
			entries, disputed := mergeAmounts(asAmounts(original), asAmounts(their), asAmounts(result))
			for _, key := range disputed {
				conflict(name+", "+key, their.MapIndex(reflect.ValueOf(key)), result.MapIndex(reflect.ValueOf(key)))
			}
			result.Set(reflect.ValueOf(entries))
		default:
			conflict(name, their, result)
		}
	}
	return merged, conflicts
}

// amounts are a rule's limits by value, or a price's prices by unit.
type amounts = map[string]int64

func asAmounts(field reflect.Value) amounts {
	value, _ := reflect.TypeAssert[amounts](field)
	return value
}

// mergeAmounts merges entry by entry. It also returns the keys that both sides changed differently.
func mergeAmounts(base, theirs, mine amounts) (merged amounts, disputed []string) {
	merged = amounts{}
	all := amounts{}
	maps.Copy(all, theirs)
	maps.Copy(all, mine)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		winner := mine
		if sameEntry(mine, base, key) {
			winner = theirs
		} else if !sameEntry(theirs, base, key) && !sameEntry(theirs, mine, key) {
			disputed = append(disputed, key)
		}
		if amount, kept := winner[key]; kept {
			merged[key] = amount
		}
	}
	return merged, disputed
}

func sameEntry(a, b amounts, key string) bool {
	amountA, inA := a[key]
	amountB, inB := b[key]
	return inA == inB && amountA == amountB
}

func sameValue(a, b reflect.Value) bool {
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

func plainAmount[T model.Plan | listItem](_ *T, amount int64) string {
	return model.FormatAmount(amount)
}

// valueText writes a field of the owner, or "" if the field is not set.
func valueText[T model.Plan | listItem](owner *T, field reflect.Value, amount func(*T, int64) string) string {
	field = reflect.Indirect(field)
	if !field.IsValid() {
		return ""
	}
	switch value := field.Interface().(type) {
	case bool:
		return describe.Flag(value)
	case int64:
		return amount(owner, value)
	case []string:
		return strings.Join(value, ", ")
	case model.Selector:
		return strings.TrimPrefix(describe.Selector(value), "when ")
	default:
		return fmt.Sprint(value)
	}
}
