package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// ReadRepoFile returns the text of a file of the repository.
func ReadRepoFile(tb testing.TB, path string) string {
	tb.Helper()
	root, err := launch.Root(tb.Context())
	require.NoError(tb, err)
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(tb, err)
	return string(text)
}

// Markdown is the text of a page of the manual, or of a part of a page.
type Markdown string

// Section returns the text between a second-level heading and the next one.
func (m Markdown) Section(tb testing.TB, heading string) Markdown {
	tb.Helper()
	_, rest, found := strings.Cut(string(m), "\n## "+heading+"\n")
	require.True(tb, found, "no section is called %q", heading)
	section, _, _ := strings.Cut(rest, "\n## ")
	return Markdown(section)
}

// Code returns the first code block in a language.
func (m Markdown) Code(tb testing.TB, language string) string {
	tb.Helper()
	return m.Blocks(tb, language)[0]
}

// Blocks returns the code blocks in a language, and fails the test if there are none.
func (m Markdown) Blocks(tb testing.TB, language string) (blocks []string) {
	tb.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(m), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(tb, blocks, "no %s in:\n%s", language, m)
	return blocks
}
