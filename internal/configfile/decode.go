package configfile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/model"
)

// decoder fills the model's types from nodes by their json tags. It differs from
// the YAML library's in that a value's type comes from its field (a plan may be
// named "no" or 2024), and in that each problem has a line, a path and a fix.
type decoder struct {
	path     []step
	fields   map[reflect.Type][]field
	problems model.Problems
}

// step is a field's name or, without one, a list's index.
type step struct {
	name  string
	index int
}

type field struct {
	name     string
	required bool
}

func (d *decoder) fail(node *yaml.Node, message string) {
	if d.problems.Full() {
		return
	}
	path := ""
	for _, s := range d.path {
		if s.name == "" {
			path = model.Item(path, s.index)
		} else {
			path = strings.TrimPrefix(path+"."+s.name, ".")
		}
	}
	d.problems = append(d.problems, model.Problem{Field: path, Line: node.Line, Message: message})
}

func (d *decoder) within(s step, do func()) {
	d.path = append(d.path, s)
	do()
	d.path = d.path[:len(d.path)-1]
}

func (d *decoder) decode(node *yaml.Node, target reflect.Value) {
	node = resolve(node)
	switch kind := target.Kind(); {
	case d.problems.Full():
	case strings.HasPrefix(target.Type().Name(), "Optional["):
		target.FieldByName("Given").SetBool(true)
		d.decode(node, target.FieldByName("Value"))
	case isNull(node):
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.decode(node, target.Elem())
	case kind == reflect.Struct:
		d.decodeStruct(node, target)
	case kind == reflect.Slice:
		d.decodeList(node, target)
	case node.Kind != yaml.ScalarNode:
		d.fail(node, `must be a single value; quote it if it holds ": ", "{" or "["`)
	default:
		d.decodeScalar(node, target)
	}
}

func (d *decoder) decodeScalar(node *yaml.Node, target reflect.Value) {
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

func (d *decoder) decodeList(node *yaml.Node, target reflect.Value) {
	var items []*yaml.Node
	switch {
	case node.Kind == yaml.SequenceNode:
		items = itemsOf(node)
	case node.Kind == yaml.ScalarNode && target.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node}
	default:
		d.fail(node, `must be a list: start each item with "- "`)
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.within(step{index: i}, func() { d.decode(item, target.Index(i)) })
	}
}

func (d *decoder) decodeStruct(node *yaml.Node, target reflect.Value) {
	fields := d.fieldsOf(target.Type())
	if node.Kind != yaml.MappingNode {
		d.fail(node, `must have fields, written as "name: value"; they are `+namesOf(fields))
		return
	}
	given := make([]*yaml.Node, len(fields))
	for _, e := range entriesOf(node) {
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.name }); {
		case i < 0:
			d.fail(e.key, explainUnknown(e, fields))
		case given[i] == nil:
			given[i] = e.value
			d.within(step{name: e.name}, func() { d.decode(e.value, target.Field(i)) })
		case !e.merged:
			d.within(step{name: e.name}, func() { d.fail(e.key, fmt.Sprintf("is also set on line %d; keep one", given[i].Line)) })
		}
	}
	for i, f := range fields {
		if f.required && (given[i] == nil || isNull(given[i])) {
			d.within(step{name: f.name}, func() { d.fail(node, "is required") })
		}
	}
}

func (d *decoder) fieldsOf(t reflect.Type) []field {
	if d.fields[t] == nil {
		if d.fields == nil {
			d.fields = map[reflect.Type][]field{}
		}
		for f := range t.Fields() {
			name, _, optional := strings.Cut(f.Tag.Get("json"), ",")
			d.fields[t] = append(d.fields[t], field{name: name, required: !optional})
		}
	}
	return d.fields[t]
}

var thousands = regexp.MustCompile(`^\d{3}$`)

func explainUnknown(e entry, fields []field) string {
	const longestTypo = 2
	switch {
	case thousands.MatchString(e.name) && isNull(e.value):
		return "a comma inside braces ends the value; write the number without commas, or quote it"
	case isNull(e.value) && (strings.Contains(e.name, ":") || len(e.name) >= model.MinSecretLength): // perhaps a secret
		return `a field lacks its ": "; write it as "name: value", with the space`
	case len(e.name) <= 64:
		for _, f := range fields {
			if levenshtein.ComputeDistance(e.name, f.name) <= longestTypo {
				return fmt.Sprintf("unknown field %q; did you mean %q?", e.key.Value, f.name)
			}
		}
	}
	return fmt.Sprintf("unknown field %.64q; the fields here are %s", e.key.Value, namesOf(fields))
}

func namesOf(fields []field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}
