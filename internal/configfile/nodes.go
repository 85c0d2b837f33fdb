package configfile

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return resolve(node).Tag == "!!null"
}

// itemsOf returns a list's items, without those that are only a dash.
func itemsOf(list *yaml.Node) []*yaml.Node {
	return slices.DeleteFunc(slices.Clone(list.Content), isNull)
}

type entry struct {
	name       string
	key, value *yaml.Node
	merged     bool // came through "<<", and so gives way
}

// entriesOf returns a mapping's own entries, then those that it merges in.
func entriesOf(mapping *yaml.Node) []entry {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []entry
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), mapping.Content[i+1]
		sources := []*yaml.Node{value}
		if resolve(value).Kind == yaml.SequenceNode {
			sources = resolve(value).Content
		}
		if key.Tag != "!!merge" || slices.ContainsFunc(sources, func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }) {
			own = append(own, entry{name: fieldName(key.Value), key: key, value: value})
			continue
		}
		for _, source := range sources {
			merged = append(merged, entriesOf(resolve(source))...)
		}
	}
	for i := range merged {
		merged[i].merged = true
	}
	return append(own, merged...)
}

// fieldName makes "Max-Keys" and "maxKeys" read as "max_keys".
func fieldName(key string) string {
	var name strings.Builder
	var previous rune
	for _, char := range strings.TrimSpace(key) {
		if unicode.IsUpper(char) && unicode.IsLower(previous) {
			name.WriteByte('_')
		}
		if previous = char; char == '-' || char == ' ' {
			char = '_'
		}
		name.WriteRune(unicode.ToLower(char))
	}
	return name.String()
}
