package configfile

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/configfile/yamltree"
	"github.com/quotaline/quotaline/internal/model"
)

// Format writes a config as YAML that [Parse] reads back unchanged.
func Format(config model.Config) ([]byte, error) {
	var out bytes.Buffer
	if err := writeSection(&out, "plans", config.Plans); err != nil {
		return nil, err
	}
	err := writeSection(&out, "accounts", config.Accounts)
	return out.Bytes(), err
}

// writeSection goes item by item, since the encoder holds a whole document in
// memory many times over. It goes through JSON for the model's tags.
func writeSection[T model.Plan | model.AccountChange](out *bytes.Buffer, name string, items []T) error {
	out.WriteString(name + ":")
	if len(items) == 0 {
		out.WriteString(" []")
	}
	out.WriteByte('\n')
	for i := range items {
		text, err := json.Marshal(items[i : i+1])
		if err != nil {
			return err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(yamltree.AppendJSON(nil, text), &document); err != nil {
			return err
		}
		list := document.Content[0]
		restyle(list, 0)
		encoder := yaml.NewEncoder(out)
		encoder.SetIndent(2)
		if err := encoder.Encode(list); err != nil {
			return err
		}
		if err := encoder.Close(); err != nil {
			return err
		}
	}
	return nil
}

// restyle drops JSON's quotes, and its braces down to the rules, costs, keys and
// overrides, which keep to one line each.
func restyle(node *yaml.Node, depth int) {
	const lineDepth = 3
	if depth < lineDepth || node.Kind == yaml.ScalarNode {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child, depth+1)
	}
}
