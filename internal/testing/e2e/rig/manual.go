package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// Source returns the text of a file of the repository.
func Source(tb testing.TB, path string) string {
	tb.Helper()
	root, err := launch.Root(tb.Context())
	require.NoError(tb, err)
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(tb, err)
	return string(text)
}

// Page is the text of a page of the manual, or of a part of one.
type Page string

// Section returns what stands between a second-level heading and the next.
func (p Page) Section(tb testing.TB, heading string) Page {
	tb.Helper()
	_, rest, found := strings.Cut(string(p), "\n## "+heading+"\n")
	require.True(tb, found, "no section is called %q", heading)
	section, _, _ := strings.Cut(rest, "\n## ")
	return Page(section)
}

// Code returns the first block of code in a language.
func (p Page) Code(tb testing.TB, language string) string {
	tb.Helper()
	return p.Blocks(tb, language)[0]
}

// Blocks returns the blocks of code in a language, of which there must be some.
func (p Page) Blocks(tb testing.TB, language string) (blocks []string) {
	tb.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(p), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(tb, blocks, "no %s in:\n%s", language, p)
	return blocks
}
