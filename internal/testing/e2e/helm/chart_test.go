//go:build compat

package helm_test

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/limiter"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	// These mirror the server's drainTimeout, and the timeouts of the three writes in its flush.
	drainTime = limiter.MaxDelay + 5*time.Second
	flushTime = 3 * time.Minute

	config = `# A comment may say "secret": anything.
plans: [{name: free, rules: [{name: burst, limit: 10, window: 1s}]}]
`
	serverValues = `
secret: {databaseURLKey: postgres, redisURLKey: redis, adminTokenKey: token}
publicURL: https://limits.example.com
trustedProxies: [10.244.0.0/16, "fd00::/8", 192.0.2.1]
extraEnv: [{name: QUOTALINE_USAGE_DAYS, value: "90"}]
`
	jwtValues = `
jwt: {issuer: "https://id.example.com", audience: api, jwksURL: "https://id.example.com/keys", userClaim: email}
`
)

func configValue(text string) string { return fmt.Sprintf("config: %q\n", text) }

// TestChart shares one API server among its subtests, since that takes seconds to start.
func TestChart(t *testing.T) {
	c := startCluster(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, release)
	}{
		{"the grace period outlasts the shutdown", testGracePeriod},
		{"the probes allow a long start", testProbes},
		{"each Service reaches its own port", testServices},
		{"pods leave one at a time", testAvailability},
		{"secrets are references", testSecrets},
		{"pods meet the restricted standard", testPodSecurity},
		{"a changed config rolls the pods", testConfig},
		{"a config may come from a Secret", testConfigSecret},
		{"every variable is a flag of serve", testVariables},
		{"the server runs with the pod's environment", testEnvironment},
		{"the manual fits the chart", testManual},
		{"bad values are refused", testBadValues},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, c.newRelease(t)) })
	}
}

func testGracePeriod(t *testing.T, r release) {
	check := func(d deployment, wantDelay time.Duration) {
		delay, err := time.ParseDuration(d.container(t).env("QUOTALINE_SHUTDOWN_DELAY").Value)
		require.NoError(t, err)
		assert.Equal(t, wantDelay, delay)
		assert.Greater(t, time.Duration(d.Spec.Template.Spec.TerminationGracePeriodSeconds)*time.Second, delay+drainTime+flushTime)
	}
	check(r.install(t, ""), 10*time.Second)
	check(r.upgrade(t, "shutdownDelaySeconds: 1"), time.Second)
	check(r.upgrade(t, "shutdownDelaySeconds: 600"), 10*time.Minute)
}

func testProbes(t *testing.T, r release) {
	const startupSeconds = 3601
	d := r.install(t, fmt.Sprint("startupTimeoutSeconds: ", startupSeconds))
	c := d.container(t)
	assert.Equal(t, "/healthz", c.StartupProbe.HTTPGet.Path)
	assert.Equal(t, "/healthz", c.LivenessProbe.HTTPGet.Path)
	assert.Equal(t, "/readyz", c.ReadinessProbe.HTTPGet.Path)
	for _, p := range []probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		assert.Equal(t, c.env("QUOTALINE_CHECK_LISTEN").Value, c.address(t, p.HTTPGet.Port))
	}
	allowed := c.StartupProbe.PeriodSeconds * c.StartupProbe.FailureThreshold
	assert.GreaterOrEqual(t, allowed, startupSeconds)
	assert.Greater(t, d.Spec.ProgressDeadlineSeconds, allowed)
}

func testServices(t *testing.T, r release) {
	d := r.install(t, "")
	neighbour := r
	neighbour.name = strings.Repeat("n", 53) // Helm allows no longer name.
	neighbourLabels := neighbour.install(t, "").Spec.Template.Metadata.Labels

	c := d.container(t)
	for name, variable := range map[string]string{"quotaline-check": "QUOTALINE_CHECK_LISTEN", "quotaline-pages": "QUOTALINE_LISTEN"} {
		spec := get[service](t, r, services, name).Spec
		assert.Equal(t, "ClusterIP", spec.Type, name)
		assert.Subset(t, d.Spec.Template.Metadata.Labels, spec.Selector, name)
		assert.NotSubset(t, neighbourLabels, spec.Selector, name)
		require.Len(t, spec.Ports, 1, name)
		assert.Equal(t, c.env(variable).Value, c.address(t, spec.Ports[0].TargetPort), name)
	}
	assert.Equal(t, new(false), d.Spec.Template.Spec.EnableServiceLinks)
}

func testAvailability(t *testing.T, r release) {
	d := r.install(t, "")
	assert.Equal(t, 2, d.Spec.Replicas)
	assert.Zero(t, d.Spec.Strategy.RollingUpdate.MaxUnavailable)
	assert.Equal(t, 1, d.Spec.Strategy.RollingUpdate.MaxSurge)

	b := get[budget](t, r, budgets, r.name)
	assert.Equal(t, 1, b.Spec.MaxUnavailable)
	assert.Equal(t, d.Spec.Selector, b.Spec.Selector)

	spread := d.Spec.Template.Spec.TopologySpreadConstraints
	require.Len(t, spread, 1)
	assert.Equal(t, "kubernetes.io/hostname", spread[0].TopologyKey)
	assert.Equal(t, d.Spec.Selector, spread[0].LabelSelector)

	d = r.upgrade(t, "{replicas: 5, image: {tag: v2}, resources: {limits: {memory: 5Gi}}}")
	assert.Equal(t, 5, d.Spec.Replicas)
	assert.Equal(t, "registry.example.com/quotaline:v2", d.container(t).Image)
	assert.Equal(t, map[string]string{"memory": "5Gi"}, d.container(t).Resources.Limits)
	assert.Equal(t, map[string]string{"cpu": "500m", "memory": "1Gi"}, d.container(t).Resources.Requests)
}

func testSecrets(t *testing.T, r release) {
	assertReference := func(c container, name, key string) {
		assert.Equal(t, secretKey{Name: "stores", Key: key}, c.env(name).ValueFrom.SecretKeyRef, name)
	}
	c := r.install(t, "").container(t)
	assertReference(c, "QUOTALINE_DATABASE_URL", "database-url")
	assertReference(c, "QUOTALINE_REDIS_URL", "redis-url")
	assert.Zero(t, c.env("QUOTALINE_ADMIN_TOKEN"))

	d := r.upgrade(t, serverValues+"image: {pullSecrets: [registry]}")
	assertReference(d.container(t), "QUOTALINE_DATABASE_URL", "postgres")
	assertReference(d.container(t), "QUOTALINE_REDIS_URL", "redis")
	assertReference(d.container(t), "QUOTALINE_ADMIN_TOKEN", "token")
	assert.Equal(t, []struct{ Name string }{{"registry"}}, d.Spec.Template.Spec.ImagePullSecrets)
}

func testPodSecurity(t *testing.T, r release) {
	d := r.install(t, configValue(config))
	assert.Equal(t, 65532, d.Spec.Template.Spec.SecurityContext.RunAsUser)
	assert.Equal(t, new(false), d.Spec.Template.Spec.AutomountServiceAccountToken)
	assert.True(t, d.container(t).SecurityContext.ReadOnlyRootFilesystem)

	// The standard is enforced only on pods, so the test submits the template as one.
	pod := strings.Replace(r.podTemplate(t), `"metadata":{`, `"metadata":{"name":"pod",`, 1)
	r.call(t, http.MethodPost, r.path(pods)+"?dryRun=All", pod, http.StatusCreated)

	// This refusal proves that the namespace does enforce the standard.
	weakened := strings.Replace(pod, `"allowPrivilegeEscalation":false`, `"allowPrivilegeEscalation":true`, 1)
	refusal := r.call(t, http.MethodPost, r.path(pods)+"?dryRun=All", weakened, http.StatusForbidden)
	assert.Contains(t, string(refusal), "violates PodSecurity")
}

// podTemplate returns the Deployment's template as JSON. Kubernetes replaces the pods exactly when it changes.
func (r release) podTemplate(t *testing.T) string {
	t.Helper()
	return string(get[rawDeployment](t, r, deployments, r.name).Spec.Template)
}

// configVolume returns the volume that holds the config file, and the file's name in it.
func configVolume(t *testing.T, d deployment) (_ volume, file string) {
	t.Helper()
	c, volumes := d.container(t), d.Spec.Template.Spec.Volumes
	folder, file := path.Split(c.env("QUOTALINE_CONFIG").Value)
	require.Len(t, volumes, 1)
	require.Equal(t, []struct{ Name, MountPath string }{{volumes[0].Name, path.Clean(folder)}}, c.VolumeMounts)
	return volumes[0], file
}

func (r release) mountedConfig(t *testing.T, d deployment) string {
	t.Helper()
	v, file := configVolume(t, d)
	return get[configMap](t, r, configMaps, v.ConfigMap.Name).Data[file]
}

func testConfig(t *testing.T, r release) {
	assert.Equal(t, config, r.mountedConfig(t, r.install(t, configValue(config))))
	first := r.podTemplate(t)

	r.upgrade(t, configValue(config)+"replicas: 3")
	assert.Equal(t, first, r.podTemplate(t), "the same config must leave the pods alone")

	changed := strings.Replace(config, "limit: 10", "limit: 20", 1)
	assert.Equal(t, changed, r.mountedConfig(t, r.upgrade(t, configValue(changed))))
	assert.NotEqual(t, first, r.podTemplate(t))

	d := r.upgrade(t, "replicas: 3")
	assert.Zero(t, d.container(t).env("QUOTALINE_CONFIG"))
	assert.Empty(t, d.Spec.Template.Spec.Volumes)
}

func testConfigSecret(t *testing.T, r release) {
	r.install(t, configValue(config))
	v, file := configVolume(t, r.upgrade(t, "configSecret: {name: limits, key: limits.yaml}"))
	assert.Equal(t, "limits", v.Secret.SecretName)
	assert.Equal(t, []keyToPath{{Key: "limits.yaml", Path: file}}, v.Secret.Items)
	r.call(t, http.MethodGet, r.path(configMaps)+"/quotaline-config", "", http.StatusNotFound)
}

func testVariables(t *testing.T, r release) {
	c := r.install(t, serverValues+jwtValues+configValue(config)).container(t)
	assert.Equal(t, []string{"serve"}, c.Args)
	for name, want := range map[string]string{
		"QUOTALINE_PUBLIC_URL":        "https://limits.example.com",
		"QUOTALINE_TRUSTED_PROXIES":   "10.244.0.0/16,fd00::/8,192.0.2.1",
		"QUOTALINE_USAGE_DAYS":        "90",
		"QUOTALINE_JWT_ISSUER":        "https://id.example.com",
		"QUOTALINE_JWT_AUDIENCE":      "api",
		"QUOTALINE_JWT_JWKS_URL":      "https://id.example.com/keys",
		"QUOTALINE_JWT_ACCOUNT_CLAIM": "sub",
		"QUOTALINE_JWT_USER_CLAIM":    "email",
	} {
		assert.Equal(t, want, c.env(name).Value, name)
	}

	variable := regexp.MustCompile(`QUOTALINE_\w+`)
	known := variable.FindAllString(harness.Quotaline("serve", "--help").Output(t), -1)
	for _, v := range c.Env {
		assert.Contains(t, known, v.Name)
	}
	for _, name := range variable.FindAllString(harness.ReadRepoFile(t, "packaging/helm/quotaline/templates/_helpers.tpl"), -1) {
		assert.NotZero(t, c.env(name), "give this test a value that sets %s", name)
	}
}

// testEnvironment stands in for the kubelet: it resolves the Secret's keys and the volume, and sends the probes.
func testEnvironment(t *testing.T, r release) {
	d := r.install(t, serverValues+configValue(config)+"shutdownDelaySeconds: 1")
	c, stores := d.container(t), harness.NewStores(t)
	secret := map[string]string{"postgres": stores.DatabaseURL, "redis": stores.Redis.URL, "token": harness.AdminToken}
	server := harness.Quotaline(c.Args...)
	for _, v := range c.Env {
		if key := v.ValueFrom.SecretKeyRef.Key; key != "" {
			v.Value = secret[key]
		}
		server = server.Env(v.Name + "=" + v.Value)
	}
	instance := server.Env("QUOTALINE_LISTEN=127.0.0.1:0", "QUOTALINE_CHECK_LISTEN=127.0.0.1:0",
		"QUOTALINE_CONFIG="+harness.WriteTempFile(t, r.mountedConfig(t, d))).Start(t)

	assert.Equal(t, "https://limits.example.com", instance.URL)
	assert.Regexp(t, `read the config file.* changes=1`, instance.Stderr())
	for _, p := range []probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, instance.CheckURL+p.HTTPGet.Path, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusOK, response.StatusCode, p.HTTPGet.Path)
	}
	assert.NoError(t, instance.Stop())
}

func testManual(t *testing.T, r release) {
	page := harness.Markdown(harness.ReadRepoFile(t, "docs/running/kubernetes.md"))
	d := r.install(t, page.Section(t, "Installing").Code(t, "yaml"))
	assert.Contains(t, page.Section(t, "Shutdown"), fmt.Sprintf("%d s by default", d.Spec.Template.Spec.TerminationGracePeriodSeconds))

	port := get[service](t, r, services, "quotaline-check").Spec.Ports[0].Port
	assert.Contains(t, page.Section(t, "Traefik").Code(t, "yaml"), fmt.Sprintf("http://quotaline-check.quotaline.svc:%d/check\n", port))
	assert.Contains(t, page.Section(t, "Envoy Gateway").Code(t, "yaml"), fmt.Sprintf("{name: quotaline-check, namespace: quotaline, port: %d}", port))
}

func testBadValues(t *testing.T, r release) {
	for _, test := range []struct{ values, want string }{
		{`image: {repository: ""}`, "image.repository is required"},
		{`image: {tag: ""}`, "image.tag is required"},
		{`secret: {name: ""}`, "secret.name is required"},
		{`secret: {redisURLKey: ""}`, "redisURLKey"},
		{`secret: {databaseURLKey: "postgres://db/quotaline"}`, "databaseURLKey"},
		{`databaseURL: postgres://db/quotaline`, "databaseURL"},
		{`replicas: two`, "replicas"},
		{`shutdownDelaySeconds: 0`, "shutdownDelaySeconds"},
		{`shutdownDelaySeconds: 10s`, "shutdownDelaySeconds"},
		{`shutdownDelaySeconds: null`, "shutdownDelaySeconds"},
		{`terminationGracePeriodSeconds: 30`, "terminationGracePeriodSeconds"},
		{`publicURL: https://example.com/limits`, "publicURL"},
		{`trustedProxies: [traefik]`, "trustedProxies"},
		{`jwt: {issuer: "https://id.example.com"}`, "both jwt.issuer and jwt.audience"},
		{`jwt: {userClaim: email}`, "both jwt.issuer and jwt.audience"},
		{`extraEnv: [{name: QUOTALINE_SHUTDOWN_DELAY, value: 1h}]`, "extraEnv may not set QUOTALINE_SHUTDOWN_DELAY"},
		{`extraEnv: [{name: QUOTALINE_ADMIN_TOKEN, value: a-token-in-the-clear}]`, "extraEnv may not set QUOTALINE_ADMIN_TOKEN"},
		{`extraEnv: [{name: QUOTALINE_USAGE_DAYS, value: 90}]`, "extraEnv"},
		{`config: limits.yaml`, "config must be the text of a config file"},
		{configValue(config) + `configSecret: {name: limits}`, "set config or configSecret.name, not both"},
		{configValue(`accounts: [{name: acme, keys: [{name: main, 'secret': the-secret-key-of-acme}]}]`), "config has a secret field"},
	} {
		output, err := r.helm(t, "install", test.values)
		require.Error(t, err, test.values)
		assert.Contains(t, output, test.want, test.values)
	}
	r.call(t, http.MethodGet, r.path(deployments)+"/"+r.name, "", http.StatusNotFound)
}
