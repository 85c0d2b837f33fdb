package manual_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestTheGuideToALanguageModelAPI(t *testing.T) {
	r := newReader(t, "docs/guides/llm-api.md")
	assert.Contains(t, harness.ReadRepoFile(t, "examples/python/llm_api.py"), r.guide.Code(t, "python"))

	r.followUntil("/billing?by=label")
	r.repeatNext()
	r.followToTheEnd()
}

func TestTheGuideToASaaSAPI(t *testing.T) {
	r := newReader(t, "docs/guides/saas-api.md")
	assert.Contains(t, harness.ReadRepoFile(t, "examples/python/saas_api.py"), r.guide.Code(t, "python"))

	r.paste("go -C examples/stripe mod download\n") // Otherwise the guide's build would report its downloads.
	r.followUntil("sign_in zoe")
	r.repeatNext() // Quotaline fetches the signing keys in the background.
	lateTrial := r.paste(`api /accounts -d '{"name": "late", "external_id": "org_7", "plan": "trial"}' > /dev/null || true` + "\n")
	assert.Contains(t, lateTrial, "error: 409")
	assert.Contains(t, lateTrial, "org_7", "the reason is shown even where the guide discards the output")
	r.followUntil("GET /account/usage")
	r.repeatNext()
	r.followToTheEnd()
}

func TestTheGuideToAPublicAPI(t *testing.T) {
	r := newReader(t, "docs/guides/public-api.md")
	r.followUntil("copycat.example")

	visit := regexp.MustCompile("Open `(.+)` in your browser. The page shows `(.+?)`").FindStringSubmatch(string(r.guide))
	require.NotNil(t, visit)
	tab := chrome.Open(t, visit[1])
	tab.AllowConsoleError("favicon.ico")
	tab.WaitText("#result", visit[2])

	r.followUntil("/usage?by=")
	r.repeatNext()
	r.followToTheEnd()
}
