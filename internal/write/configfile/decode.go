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

// These bounds are far above what any field allows. They stop the reading early;
// the model has the exact ones.
const (
	maxValueBytes = 64 << 10
	maxListItems  = 1000
)

// decoder fills the model's types from nodes by their json tags. It differs from
// the YAML library's in that a value's type comes from its field (a plan may be
// named "no" or 2024), and in that each problem has a line, a path and a fix.
type decoder struct {
	reader
	path     []step
	fields   map[reflect.Type][]field
	problems model.Problems
	warnings []model.InputWarning
}

// step is a field or, without one, a list's index.
type step struct {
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

func (d *decoder) within(s step, do func()) {
	d.path = append(d.path, s)
	do()
	d.path = d.path[:len(d.path)-1]
}

func (d *decoder) decode(node yamltree.Node, target reflect.Value) {
	switch kind := target.Kind(); {
	case d.problems.Full():
	case kind == reflect.Struct && strings.HasPrefix(target.Type().Name(), "Optional["):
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

// decodeBytes reads base64, as JSON has it. It may be wrapped over several lines.
func (d *decoder) decodeBytes(node yamltree.Node, target reflect.Value) {
	content, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || node.Kind == yamltree.List || node.Kind == yamltree.Mapping {
		d.fail(node, `must be a file's content in base64, as "base64 logo.png" prints it`)
		return
	}
	target.SetBytes(content)
}

// decodeList checks or counts each item as it comes, so that a long list of bad ones
// is never held in memory.
func (d *decoder) decodeList(node yamltree.Node, target reflect.Value) {
	itemType := target.Type().Elem()
	if node.Kind == yamltree.Mapping || (node.Kind != yamltree.List && itemType.Kind() != reflect.String) {
		d.fail(node, `must be a list: start each item with "- "`)
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	var checker model.ListChecker
	for item := range d.itemsOf(node) {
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
		d.within(step{index: index}, func() {
			earlier := len(d.problems)
			d.decode(item, target.Index(index))
			if isCheckable && len(d.problems) == earlier {
				if plan, isPlan := checkable.(*model.Plan); isPlan {
					d.warnBelow(item, plan.Warnings())
				}
				d.failBelow(item, checker.Check(checkable))
			}
		})
	}
}

// checkLength reports whether the list that is being read may be so long.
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

// failBelow notes the problems of a node's fields.
func (d *decoder) failBelow(node yamltree.Node, err error) {
	problems, _ := errors.AsType[model.Problems](err)
	for _, problem := range problems {
		problem.Line = Source{document: d.document}.lineOf(node, problem.Field)
		d.problems.Add(d.pathText(), model.Problems{problem})
	}
}

// warnBelow notes the warnings about a node's fields.
func (d *decoder) warnBelow(node yamltree.Node, warnings []model.InputWarning) {
	for _, warning := range warnings[:min(len(warnings), model.MaxWarnings-len(d.warnings))] {
		warning.Line = Source{document: d.document}.lineOf(node, warning.Field)
		warning.Field = d.pathText() + "." + warning.Field
		d.warnings = append(d.warnings, warning)
	}
}

func (d *decoder) decodeStruct(node yamltree.Node, target reflect.Value) {
	fields := d.fields[target.Type()]
	if fields == nil {
		fields = fieldsOf(target.Type())
		d.fields[target.Type()] = fields
	}
	if node.Kind != yamltree.Mapping {
		d.fail(node, `must have fields, written as "name: value"; they are `+namesOf(fields))
		return
	}
	entries, err := d.entriesOf(node)
	if err != nil {
		d.fail(node, err.Error())
		return
	}
	given := make([]*yamltree.Node, len(fields))
	for n := 0; n < len(entries) && !d.problems.Full(); n++ {
		e := &entries[n]
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.name }); {
		case i < 0:
			d.fail(e.key, explainUnknown(*e, fields))
		case given[i] == nil:
			given[i] = &e.value
			d.within(step{field: fields[i]}, func() { d.decode(e.value, target.FieldByIndex(fields[i].index)) })
		case !e.merged:
			d.within(step{field: fields[i]}, func() { d.fail(e.key, fmt.Sprintf("is also set on line %d; keep one", given[i].Line)) })
		}
	}
	for i, f := range fields {
		if f.required && (given[i] == nil || given[i].Kind == yamltree.Null) {
			d.within(step{field: f}, func() { d.fail(node, "is required") })
		}
	}
}
