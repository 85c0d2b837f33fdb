package chrome_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func servePage(t *testing.T, body string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		fmt.Fprint(w, `<!DOCTYPE html><meta name="color-scheme" content="light dark">`, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestATabActsAsAUser(t *testing.T) {
	t.Parallel()
	tab := chrome.Open(t, servePage(t, `<form><input name="plan" value="old"><button>Save</button></form>
		<p></p><script>document.querySelector("p").textContent = location.search</script>`))

	tab.Type("input", "basic")
	tab.Click("button")
	tab.WaitText("p", "?plan=basic")
	tab.WaitVisible("form")
	tab.WaitGone("dialog")
	assert.Equal(t, "/?plan=basic", tab.Path())

	path := filepath.Join(t.TempDir(), "page.png")
	tab.Screenshot(path, 390, chrome.Dark)
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, 390, picture.Bounds().Dx())
	red, _, _, _ := picture.At(0, 0).RGBA()
	assert.Less(t, red, uint32(0x8000), "the background is dark")
}

// errorRecorder records errors instead of failing the test.
type errorRecorder struct {
	testing.TB
	errors strings.Builder
}

func (w *errorRecorder) Errorf(format string, args ...any) {
	fmt.Fprintf(&w.errors, format+"\n", args...)
}

func TestAnErrorInAPageFailsTheTest(t *testing.T) {
	t.Parallel()
	w := &errorRecorder{TB: t}
	t.Cleanup(func() { // runs after the tab's cleanup
		for _, problem := range []string{"logged", "thrown", "Content Security Policy", "native dialog: asked"} {
			assert.Contains(t, w.errors.String(), problem)
		}
		assert.NotContains(t, w.errors.String(), "expected")
	})

	tab := chrome.Open(w, servePage(t, `<style>p {}</style>
		<script>confirm("asked"); console.error("logged"); console.error("expected"); throw new Error("thrown")</script>`))
	tab.AllowConsoleError("expected")
}
