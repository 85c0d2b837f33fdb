package configfile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// These limits are far above what any field allows, and only serve to stop decoding early. Package
// model enforces the exact limits.
const (
	maxValueBytes = 64 << 10
	maxListItems  = 1000
)

// decoder fills structs from YAML nodes according to their json tags. Unlike the YAML library's
// decoder, it takes a value's type from the target field (so a plan may be named "no" or 2024), and
// reports each problem with a line, a path and a fix.
type decoder struct {
	reader
	path     []pathStep
	fields   map[reflect.Type][]field
	problems model.Problems
	warnings []model.InputWarning
}

// pathStep is one element of a path: a struct field, a map key or, if field is unset, a list index.
type pathStep struct {
	field field
	index int
}

func (d *decoder) fail(node yamltree.Node, message string) {
	if !d.problems.Full() {
		d.problems = append(d.problems, model.Problem{Field: d.pathText(), Line: int(node.Line), Message: message})
	}
}

func (d *decoder) pathText() (path string) {
	for _, s := range d.path {
		if s.field.name == "" {
			path = model.ItemPath(path, s.index)
		} else {
			path = strings.TrimPrefix(path+"."+s.field.name, ".")
		}
	}
	return path
}

func (d *decoder) within(s pathStep, do func()) {
	d.path = append(d.path, s)
	do()
	d.path = d.path[:len(d.path)-1]
}

func (d *decoder) decode(node yamltree.Node, target reflect.Value) {
	switch kind := target.Kind(); {
	case d.problems.Full():
	case kind == reflect.Struct && strings.HasPrefix(target.Type().Name(), "Optional["): // a [model.Optional] of any type
		target.FieldByName("Present").SetBool(true)
		d.decode(node, target.FieldByName("Value"))
	case node.Kind == yamltree.Null:
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.decode(node, target.Elem())
	case kind == reflect.Struct:
		d.decodeStruct(node, target)
	case target.Type() == reflect.TypeFor[[]byte]():
		d.decodeBytes(node, target)
	case kind == reflect.Slice:
		d.decodeList(node, target)
	case kind == reflect.Map:
		d.decodeMap(node, target)
	case node.Kind == yamltree.List, node.Kind == yamltree.Mapping:
		d.fail(node, `must be a single value; quote it if it holds ": ", "{" or "["`)
	case len(node.Value) > maxValueBytes:
		d.fail(node, "is far too long; check for a missing quote")
	default:
		d.decodeScalar(node, target)
	}
}

func (d *decoder) decodeScalar(node yamltree.Node, target reflect.Value) {
	switch target.Kind() {
	case reflect.Int64:
		amount, err := model.ParseAmount(node.Value)
		if err != nil {
			d.fail(node, err.Error())
		}
		target.SetInt(amount)
	case reflect.Bool:
		switch model.Fold(strings.TrimSpace(node.Value)) {
		case "true", "yes", "on":
			target.SetBool(true)
		case "false", "no", "off":
		default:
			d.fail(node, "must be true or false")
		}
	default:
		target.SetString(node.Value)
	}
}

// decodeBytes decodes base64, as encoding/json does. The text may be wrapped over several lines.
func (d *decoder) decodeBytes(node yamltree.Node, target reflect.Value) {
	content, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || node.Kind == yamltree.List || node.Kind == yamltree.Mapping {
		d.fail(node, `must be a file's content in base64, as "base64 logo.png" prints it`)
		return
	}
	target.SetBytes(content)
}

// decodeList validates or counts each item at once, so that it never holds a long invalid list.
func (d *decoder) decodeList(node yamltree.Node, target reflect.Value) {
	itemType := target.Type().Elem()
	if node.Kind == yamltree.Mapping || (node.Kind != yamltree.List && itemType.Kind() != reflect.String) {
		d.fail(node, `must be a list: start each item with "- "`)
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	var checker model.ListChecker
	for item := range d.listItems(node) {
		index := target.Len()
		if d.problems.Full() || !d.memory.add(itemType, d.size) {
			return
		}
		target.Grow(1)
		target.SetLen(index + 1)
		checkable, isCheckable := reflect.TypeAssert[model.ListItem](target.Index(index).Addr())
		if !isCheckable && !d.checkLength(node, index+1) {
			return
		}
		d.within(pathStep{index: index}, func() {
			earlier := len(d.problems)
			d.decode(item, target.Index(index))
			if isCheckable && len(d.problems) == earlier {
				if plan, isPlan := checkable.(*model.PlanInput); isPlan {
					d.addNestedWarnings(item, plan.Warnings())
				}
				d.addNestedProblems(item, checker.Check(checkable))
			}
		})
	}
}

// checkLength reports whether the current list or map may have this length, and records a problem if not.
func (d *decoder) checkLength(list yamltree.Node, length int) bool {
	switch maxItems := d.path[len(d.path)-1].field.maxItems; {
	case maxItems > 0 && length > maxItems:
		d.fail(list, fmt.Sprintf("at most %s items are allowed", model.FormatAmount(int64(maxItems))))
	case maxItems == 0 && length > maxListItems:
		d.fail(list, fmt.Sprintf("has over %s items, far more than are allowed", model.FormatAmount(maxListItems)))
	default:
		return true
	}
	return false
}

// addNestedProblems records problems whose paths are relative to node.
func (d *decoder) addNestedProblems(node yamltree.Node, err error) {
	problems, _ := errors.AsType[model.Problems](err)
	for _, problem := range problems {
		problem.Line = Source{document: d.document}.lineOf(node, problem.Field)
		d.problems.Add(d.pathText(), model.Problems{problem})
	}
}

// addNestedWarnings records warnings whose paths are relative to node.
func (d *decoder) addNestedWarnings(node yamltree.Node, warnings []model.InputWarning) {
	for _, warning := range warnings[:min(len(warnings), model.MaxWarnings-len(d.warnings))] {
		warning.Line = Source{document: d.document}.lineOf(node, warning.Field)
		warning.Field = d.pathText() + "." + warning.Field
		d.warnings = append(d.warnings, warning)
	}
}

func (d *decoder) decodeStruct(node yamltree.Node, target reflect.Value) {
	fields := d.fields[target.Type()]
	if fields == nil {
		fields = structFields(target.Type())
		d.fields[target.Type()] = fields
	}
	if node.Kind != yamltree.Mapping {
		d.fail(node, `must have fields, written as "name: value"; they are `+joinNames(fields))
		return
	}
	entries, err := d.mappingEntries(node)
	if err != nil {
		d.fail(node, err.Error())
		return
	}
	values := make([]*yamltree.Node, len(fields))
	for n := 0; n < len(entries) && !d.problems.Full(); n++ {
		e := &entries[n]
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.name }); {
		case i < 0:
			d.fail(e.key, unknownFieldMessage(*e, fields))
		case values[i] == nil:
			values[i] = &e.value
			d.within(pathStep{field: fields[i]}, func() { d.decode(e.value, fields[i].in(target)) })
		case !e.merged:
			d.within(pathStep{field: fields[i]}, func() { d.fail(e.key, fmt.Sprintf("is also set on line %d; keep one", values[i].Line)) })
		}
	}
	for i, f := range fields {
		if f.required && (values[i] == nil || values[i].Kind == yamltree.Null) {
			d.within(pathStep{field: f}, func() { d.fail(node, "is required") })
		}
	}
}
