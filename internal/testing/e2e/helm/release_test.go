//go:build compat

package helm_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

const requiredValues = `
image: {repository: registry.example.com/quotaline, tag: v1}
secret: {name: stores}
`

// release is a Helm release of the chart.
type release struct {
	*cluster
	namespace, name string
}

// newRelease prepares a release in a namespace of its own, which enforces the restricted Pod Security Standard.
func (c *cluster) newRelease(t *testing.T) release {
	t.Helper()
	namespace := strings.ToLower(rand.Text())
	c.call(t, http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(
		`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, namespace), http.StatusCreated)
	return release{cluster: c, namespace: namespace, name: "quotaline"}
}

// helm runs install or upgrade, with the given values over the required ones.
func (r release) helm(t *testing.T, verb, values string) (output string, _ error) {
	t.Helper()
	root, err := launch.Root(t.Context())
	require.NoError(t, err)
	out, err := command(t, "helm", verb, r.name, filepath.Join(root, "packaging", "helm", "quotaline"),
		"--kubeconfig", r.kubeconfig, "--namespace", r.namespace,
		"--values", harness.WriteTempFile(t, requiredValues), "--values", harness.WriteTempFile(t, values)).CombinedOutput()
	return string(out), err
}

func (r release) install(t *testing.T, values string) deployment {
	t.Helper()
	output, err := r.helm(t, "install", values)
	require.NoError(t, err, output)
	return get[deployment](t, r, deployments, r.name)
}

func (r release) upgrade(t *testing.T, values string) deployment {
	t.Helper()
	output, err := r.helm(t, "upgrade", values)
	require.NoError(t, err, output)
	return get[deployment](t, r, deployments, r.name)
}

// collection is the API's path for one kind of object, with a placeholder for the namespace.
type collection string

const (
	deployments collection = "/apis/apps/v1/namespaces/%s/deployments"
	budgets     collection = "/apis/policy/v1/namespaces/%s/poddisruptionbudgets"
	services    collection = "/api/v1/namespaces/%s/services"
	configMaps  collection = "/api/v1/namespaces/%s/configmaps"
	pods        collection = "/api/v1/namespaces/%s/pods"
)

func (r release) path(kind collection) string {
	return fmt.Sprintf(string(kind), r.namespace)
}

func get[T deployment | rawDeployment | service | budget | configMap](t *testing.T, r release, kind collection, name string) T {
	t.Helper()
	return harness.Decode[T](t, r.call(t, http.MethodGet, r.path(kind)+"/"+name, "", http.StatusOK))
}

func (d deployment) container(t *testing.T) container {
	t.Helper()
	require.Len(t, d.Spec.Template.Spec.Containers, 1)
	return d.Spec.Template.Spec.Containers[0]
}

// env returns the variable with the given name, or the zero value.
func (c container) env(name string) envVar {
	if i := slices.IndexFunc(c.Env, func(v envVar) bool { return v.Name == name }); i >= 0 {
		return c.Env[i]
	}
	return envVar{}
}

// address returns the listening address that a named port stands for.
func (c container) address(t *testing.T, portName string) string {
	t.Helper()
	i := slices.IndexFunc(c.Ports, func(p containerPort) bool { return p.Name == portName })
	require.NotEqual(t, -1, i, "no port is named %q", portName)
	return fmt.Sprintf(":%d", c.Ports[i].ContainerPort)
}
