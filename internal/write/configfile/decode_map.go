package configfile

import (
	"fmt"
	"reflect"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// maxKeyInPathBytes keeps an error about a very long key readable.
const maxKeyInPathBytes = 160

// decodeMap fills a map whose keys are strings. Unlike the names of fields, keys are kept as written.
func (d *decoder) decodeMap(node yamltree.Node, target reflect.Value) {
	if node.Kind != yamltree.Mapping {
		d.fail(node, `must have pairs, written as "{name: value, other: value}"`)
		return
	}
	entries, err := d.mappingEntries(node)
	if err != nil {
		d.fail(node, err.Error())
		return
	}
	mapType := target.Type()
	target.Set(reflect.MakeMap(mapType))
	lines := map[string]int32{}
	for _, e := range entries {
		line, isRepeat := lines[e.key.Value]
		if isRepeat && e.merged {
			continue
		}
		if d.problems.Full() || !d.checkLength(node, len(lines)+1) || !d.memory.add(mapType.Elem(), d.size) {
			return
		}
		if message := mapEntryProblem(e); message != "" {
			d.fail(e.key, message)
			continue
		}
		d.within(pathStep{field: field{name: model.Shorten(e.key.Value, maxKeyInPathBytes)}}, func() {
			if isRepeat {
				d.fail(e.key, fmt.Sprintf("is also set on line %d; keep one", line))
				return
			}
			lines[e.key.Value] = e.key.Line
			value := reflect.New(mapType.Elem()).Elem()
			d.decode(e.value, value)
			target.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(mapType.Key()), value)
		})
	}
}

// mapEntryProblem says why an entry is not a name with a value, or returns "" if it is one.
func mapEntryProblem(e entry) string {
	lacksValue := e.value.Kind == yamltree.Null
	switch {
	case e.key.Kind != yamltree.Scalar, e.key.Value == "":
		return `each pair needs a name that is plain text; quote a name such as "null"`
	case len(e.key.Value) > maxValueBytes:
		return "a name is far too long; check for a missing quote"
	case lacksValue && restOfNumber.MatchString(e.key.Value):
		return commaInBracesMessage
	case lacksValue:
		return fmt.Sprintf(`%.64q has no value; write it as "name: value", with the space, and quote a value that holds a comma`, e.key.Value)
	}
	return ""
}
