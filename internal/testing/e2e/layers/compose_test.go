package layers_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// service holds the fields of a service in docker-compose.yml that are needed to run it as a
// process.
type service struct {
	Command, Volumes []string
	Environment      map[string]string
	Healthcheck      struct{ Test []string }
	Networks         struct {
		Default struct {
			Address string `yaml:"ipv4_address"`
		}
	}
}

func (s service) env(replacer *strings.Replacer) (entries []string) {
	for name, value := range s.Environment {
		entries = append(entries, name+"="+replacer.Replace(value))
	}
	return entries
}

// writeSecrets runs the documented command in a folder, and returns the secrets that it wrote to
// .env.
func writeSecrets(t *testing.T, folder string) map[string]string {
	t.Helper()
	script := harness.Markdown(harness.ReadRepoFile(t, "docs/running/install.md")).Section(t, "Docker Compose").Code(t, "sh")
	secrets := map[string]string{}
	for line := range strings.FieldsSeq(harness.Shell("set -e; cd " + folder + "\n" + script + "cat .env").Output(t)) {
		name, value, _ := strings.Cut(line, "=")
		secrets[name] = value
	}
	return secrets
}

var variable = regexp.MustCompile(`\$\{(\w+):(?:-([^}]*)|\?[^}]*)\}`)

func readServices(t *testing.T, secrets map[string]string) map[string]service {
	t.Helper()
	text := variable.ReplaceAllStringFunc(harness.ReadRepoFile(t, "docker-compose.yml"), func(use string) string {
		parts := variable.FindStringSubmatch(use)
		if value, set := secrets[parts[1]]; set {
			return value
		}
		return parts[2]
	})
	var file struct{ Services map[string]service }
	require.NoError(t, yaml.Unmarshal([]byte(text), &file))
	return file.Services
}

// composeStack is the topology of docker-compose.yml, with every address on this machine.
type composeStack struct {
	*upstream
	services     map[string]service
	api          string // the gateway's address for the upstream
	console      string // the gateway's address for Quotaline itself
	instances    []*harness.Instance
	replacements []string // pairs of an address in the files and its local replacement
}

func (c *composeStack) startStores(t *testing.T) {
	t.Helper()
	redis, address := c.services["redis"], testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	startProgram(t, testenv.Folder(t), append(redis.Command, "--bind", "127.0.0.1", "--port", port)...)
	health := harness.Shell(strings.Replace(strings.Join(redis.Healthcheck.Test[1:], " "), " ", " -p "+port+" ", 1))
	harness.WaitUntil(t, "Redis to be healthy", func() bool { return health.Env(redis.env(strings.NewReplacer())...).Run(t).ExitCode == 0 })
	assert.NotZero(t, health.Run(t).ExitCode, "without the password")

	settings := c.services["postgres"].Environment
	database := "postgres://" + settings["POSTGRES_USER"] + ":" + settings["POSTGRES_PASSWORD"] + "@postgres/" + settings["POSTGRES_DB"]
	require.Equal(t, database, c.services["quotaline-1"].Environment["QUOTALINE_DATABASE_URL"])
	c.replacements = append(c.replacements, database, testenv.Database(t), "@redis:6379", "@"+address,
		c.services["gateway"].Networks.Default.Address, "127.0.0.1", "http://127.0.0.1:8080", "http://"+c.console)
}

func (c *composeStack) startInstance(t *testing.T, s service) {
	t.Helper()
	address, checkAddress := testenv.FreeAddress(t), testenv.FreeAddress(t)
	env := append(s.env(strings.NewReplacer(c.replacements...)), "QUOTALINE_LISTEN="+address, "QUOTALINE_CHECK_LISTEN="+checkAddress)
	health := harness.Quotaline(s.Healthcheck.Test[2:]...).Env("QUOTALINE_URL=http://" + address)
	assert.NotZero(t, health.Run(t).ExitCode, "before it has started")
	instance := harness.Serve().Env(env...).Start(t)
	health.Output(t)
	instance.URL = "http://" + address // the instance prints its public URL instead
	host := s.Networks.Default.Address
	c.instances = append(c.instances, instance)
	c.replacements = append(c.replacements, host+":8080", address, host+s.Environment["QUOTALINE_CHECK_LISTEN"], checkAddress)
}

// volumeSource returns the path in the repository of the gateway's n-th volume.
func (c *composeStack) volumeSource(n int) string {
	source, _, _ := strings.Cut(c.services["gateway"].Volumes[n], ":")
	return source
}

// startGateway runs nginx on a gateway.conf and the mounted snippets. The replacements given here
// take precedence over the stack's.
func (c *composeStack) startGateway(t *testing.T, file, api, console string, replacements ...string) {
	t.Helper()
	config := strings.NewReplacer(slices.Concat(replacements, c.replacements, []string{
		"listen 8000", "listen " + api, "listen 8080", "listen " + console, "host.docker.internal:3000", c.address,
	})...).Replace(harness.ReadRepoFile(t, file))
	require.NotRegexp(t, `172\.29\.|docker\.internal`, config, "an address that no service has")
	folder := testenv.Folder(t)
	require.NoError(t, os.Symlink(filepath.Join(root(t), c.volumeSource(1)), filepath.Join(folder, "snippets")))
	startNginx(t, folder, config)
	harness.WaitUntil(t, "the gateway to be healthy", func() bool {
		answer, err := send(t.Context(), "127.0.0.1", "GET "+console+"/readyz", "")
		return err == nil && answer.status == http.StatusOK
	})
}

// countForwarded sends requests to a gateway, and returns how many of them reached the upstream.
func (c *composeStack) countForwarded(t *testing.T, api string, requests int) int {
	t.Helper()
	for range requests {
		answer, err := send(t.Context(), "127.0.0.1", "POST "+api+"/links", "{}", withKey)
		require.NoError(t, err)
		require.Contains(t, []int{http.StatusOK, http.StatusTooManyRequests}, answer.status)
	}
	return len(c.takeRequests())
}

// assertServesBrowsers sends a request without a key, which charges nothing.
func (c *composeStack) assertServesBrowsers(t *testing.T) {
	t.Helper()
	for _, instance := range c.instances { // An instance has its own write at once.
		instance.Apply(t, "settings: {cors_origins: ["+listedOrigin+"]}")
	}
	refused, err := send(t.Context(), "127.0.0.1", "GET "+c.api+"/", "", fromListedOrigin)
	require.NoError(t, err)
	assert.Equal(t, []string{listedOrigin}, refused.header.Values("Access-Control-Allow-Origin"))
}

func TestTheComposeTopologyAsPlainProcesses(t *testing.T) {
	t.Parallel()
	secrets := writeSecrets(t, testenv.Folder(t))
	secrets["QUOTALINE_ADMIN_TOKEN"] = harness.AdminToken
	c := &composeStack{upstream: startUpstream(t), api: testenv.FreeAddress(t), console: testenv.FreeAddress(t), services: readServices(t, secrets)}
	c.startStores(t)
	c.startInstance(t, c.services["quotaline-1"])
	c.startInstance(t, c.services["quotaline-2"])
	c.startGateway(t, c.volumeSource(0), c.api, c.console)

	// The padding makes the file larger than nginx's default limit on a body.
	config := writeConfig(t, "[{name: basic, rules: [{name: hour, limit: 10, window: 1h, algorithm: sliding_log}]}]\n#"+strings.Repeat(" ", 2<<20))
	harness.Quotaline("apply", config, "--url", c.console, "--token", harness.AdminToken).Output(t)
	for _, instance := range c.instances {
		instance.AwaitKey(t, secret)
	}
	assert.Equal(t, 5, c.countForwarded(t, c.api, 5))
	for _, instance := range c.instances {
		_, metrics := instance.Call(t, http.MethodGet, "/metrics", "")
		assert.Regexp(t, `quotaline_decisions_total\{.*allowed.*\} [1-9]`, string(metrics), "each instance has a share")
	}

	c.assertServesBrowsers(t)

	released := testenv.FreeAddress(t)
	c.startGateway(t, "internal/testing/e2e/layers/testdata/gateway-v0.1.0.conf", released, testenv.FreeAddress(t))
	assert.Equal(t, 1, c.countForwarded(t, released, 1), "with the first release's gateway.conf")
	_, err := send(t.Context(), "127.0.0.1", "GET "+released+"/", "", withKey, forgedID)
	require.NoError(t, err)
	seen := c.takeRequests()
	require.Len(t, seen, 1)
	assert.Empty(t, externalIDIn(seen[0].header), "the mounted snippet removes a forged id for that file too")
	fallback, closed := testenv.FreeAddress(t), testenv.FreeAddress(t)
	c.startGateway(t, c.volumeSource(0), fallback, testenv.FreeAddress(t), "172.29.80.11:8081", closed, "172.29.80.12:8081", closed)
	assert.Equal(t, 1, c.countForwarded(t, fallback, 1), "with instances that have no check port")

	require.NoError(t, c.instances[0].Stop())
	assert.Equal(t, 2, c.countForwarded(t, c.api, 10), "with one instance gone")

	joined, err := send(t.Context(), "127.0.0.1", "POST "+strings.TrimPrefix(c.instances[0].Link, "http://"),
		"email=ann@example.com&password=a-long-enough-password",
		"Content-Type: application/x-www-form-urlencoded", "Origin: http://"+c.console)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, joined.status, "the first instance's link, through the gateway: %s", joined.body)
	assert.Contains(t, string(c.instances[1].Admin(t, http.MethodGet, "/operators", "")), "ann@example.com")
}
