package release_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

// snapshot is what was observed of one build: a value for each name, such as the
// default of a flag or a field of an answer.
type snapshot map[string]string

// changesIn lists the values that a later snapshot lacks or has changed. Added values are not
// listed.
func (s snapshot) changesIn(later snapshot) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if value, found := later[name]; !found {
			changes = append(changes, name+": removed")
		} else if value != s[name] {
			changes = append(changes, fmt.Sprintf("%s: changed from %q to %q", name, s[name], value))
		}
	}
	return changes
}

// addDocument adds every value of decoded JSON or YAML, under its path.
func (s snapshot) addDocument(path string, document any) {
	switch value := document.(type) {
	case map[string]any:
		for name, field := range value {
			s.addDocument(path+"."+name, field)
		}
	case []any:
		s[path+" length"] = strconv.Itoa(len(value))
		for i, item := range value {
			s.addDocument(fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		s[path] = fmt.Sprintf("%T %[1]v", value)
	}
}

func TestASnapshotMayOnlyGainValues(t *testing.T) {
	t.Parallel()
	before, after := snapshot{}, snapshot{}
	before.addDocument("body", map[string]any{"kept": 1, "removed": 2, "retyped": 3, "list": []any{"a"}})
	after.addDocument("body", map[string]any{"kept": 1, "added": 2, "retyped": "3", "list": []any{"a", "b"}})
	assert.Equal(t, []string{
		`body.list length: changed from "1" to "2"`,
		`body.removed: removed`,
		`body.retyped: changed from "int 3" to "string 3"`,
	}, before.changesIn(after))
}
