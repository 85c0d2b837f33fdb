package configfile

import (
	"bytes"
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// lineDepth is the depth from which a value is written on one line.
const lineDepth = 3

// Format writes a config as YAML that [Parse] reads back unchanged.
func Format(config model.Config) ([]byte, error) {
	var out bytes.Buffer
	if settings := (model.Config{Settings: config.Settings}); !reflect.ValueOf(settings).IsZero() {
		if err := writeValue(&out, settings, 1); err != nil {
			return nil, err
		}
	}
	if err := writeSection(&out, "plans", config.Plans); err != nil {
		return nil, err
	}
	for i := range config.Networks {
		if i == 0 {
			out.WriteString("networks:\n")
		}
		if err := writeValue(&out, config.Networks[i:i+1], lineDepth-1); err != nil {
			return nil, err
		}
	}
	err := writeSection(&out, "accounts", config.Accounts)
	return out.Bytes(), err
}

// AppendAccounts appends accounts to the output of [Format], which must already have at least one.
func AppendAccounts(text []byte, accounts []model.AccountChange) ([]byte, error) {
	out := bytes.NewBuffer(text)
	err := writeItems(out, accounts)
	return out.Bytes(), err
}

func writeSection[T model.PlanInput | model.AccountChange](out *bytes.Buffer, name string, items []T) error {
	out.WriteString(name + ":")
	if len(items) == 0 {
		out.WriteString(" []")
	}
	out.WriteByte('\n')
	return writeItems(out, items)
}

// writeItems encodes one item at a time, since the encoder holds many copies of a document.
func writeItems[T model.PlanInput | model.AccountChange](out *bytes.Buffer, items []T) error {
	for i := range items {
		if err := writeValue(out, items[i:i+1], 0); err != nil {
			return err
		}
	}
	return nil
}

// writeValue converts through JSON so that the model's json tags apply. It passes depth to [restyle].
func writeValue(out *bytes.Buffer, value any, depth int) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(yamltree.AppendJSON(nil, text), &document); err != nil {
		return err
	}
	root := document.Content[0]
	restyle(root, depth)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return err
	}
	return encoder.Close()
}

// restyle removes JSON's quotes and switches the outer levels to block style. Rules, costs, keys and
// overrides stay in flow style, on one line each. The list of endpoints is too long for one line.
func restyle(node *yaml.Node, depth int) {
	if depth < lineDepth || node.Kind == yaml.ScalarNode {
		node.Style = 0
	}
	for i, child := range node.Content {
		restyle(child, depth+1)
		if node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "endpoints" {
			child.Style = 0
		}
	}
}
