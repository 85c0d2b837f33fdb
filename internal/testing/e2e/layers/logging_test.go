package layers_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestNginxCanLogWithoutKeys(t *testing.T) {
	t.Parallel()
	d := deploy(t, nginx, harness.WriteTempFile(t, accessConfig))
	path := filepath.Join(t.TempDir(), "access.log")
	d.listeners = d.startGateway(t, "# log_format", "log_format", "# access_log /var/log/nginx/access.log", "access_log "+path)

	d.expect(t, http.StatusOK, "GET /query?api_key="+secret, "", "Referer: https://app.example.com/?api_key="+secret)
	d.expect(t, http.StatusOK, "GET /basic", "", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(secret+":")))
	d.expect(t, http.StatusUnauthorized, "GET /refused?api_key="+secret+"-mistyped", "")
	var log string
	harness.WaitUntil(t, "the last request to be logged", func() bool {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		log = string(text)
		return strings.Contains(log, "/refused")
	})
	assert.Contains(t, log, `"GET /query HTTP/1.1" 200`)
	assert.NotContains(t, log, secret)
}
