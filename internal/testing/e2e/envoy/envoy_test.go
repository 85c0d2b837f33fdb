// Package envoy_test validates the documented Envoy configuration against
// Envoy's own protos. It is a module of its own because they are slow to compile.
package envoy_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	bootstrap "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// validate reads a configuration strictly, and checks each message's constraints.
func validate(text string) error {
	var tree map[string]any
	if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
		return err
	}
	asJSON, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	var config bootstrap.Bootstrap
	if err := protojson.Unmarshal(asJSON, &config); err != nil {
		return err
	}
	// ValidateAll stops at a typed_config, which Range unpacks.
	return protorange.Range(config.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if constrained, ok := message.Interface().(interface{ ValidateAll() error }); ok {
				return constrained.ValidateAll()
			}
		}
		return nil
	})
}

func documented(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../../../docs/gateways/envoy/envoy.yaml")
	require.NoError(t, err)
	return string(text)
}

func TestTheDocumentedFileIsValid(t *testing.T) {
	require.NoError(t, validate(documented(t)))
}

func TestMistakesAreFoundAtEveryDepth(t *testing.T) {
	for _, mistake := range []struct{ right, wrong, want string }{
		{"port_value: 8000", "port_value: 80000", "PortValue"},
		{"stat_prefix: edge", `stat_prefix: ""`, "StatPrefix"},
		{"path_prefix:", "prefix:", `unknown field "prefix"`},
		{"cluster: quotaline, timeout: 35s", "cluster: quotaline", "Timeout"},
		{"remove: x-quotaline-external-id", "delete: x-quotaline-external-id", `unknown field "delete"`},
		{"OVERWRITE_IF_EXISTS_OR_ADD", "OVERWRITE", "invalid value for enum"},
		{"v3.Router", "v3.Rooter", "unable to resolve"},
	} {
		assert.ErrorContains(t, validate(strings.Replace(documented(t), mistake.right, mistake.wrong, 1)), mistake.want)
	}
}
