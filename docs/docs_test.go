// Package docs_test checks the manual against the product. The tests that run its
// commands are in internal/testing/e2e/manual.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/write/configfile"
)

const readme = "../README.md"

var (
	codeBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	configList = regexp.MustCompile(`(?m)^(plans|accounts|networks|settings):`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func pages(t *testing.T) []string {
	t.Helper()
	return append(glob(t, "*/*.md"), readme, "../CONTRIBUTING.md")
}

func TestEveryConfigExampleParses(t *testing.T) {
	parse := func(source, text string) {
		_, err := configfile.Parse([]byte(text))
		assert.NoError(t, err, "%s:\n%s", source, text)
	}
	for _, path := range glob(t, "../examples/*.yaml") {
		parse(path, read(t, path))
	}
	var blocks int
	for _, page := range pages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
			switch language, text := block[1], block[2]; {
			case language != "yaml":
				continue
			case configList.MatchString(text):
				parse(page, text)
			case strings.HasPrefix(text, "- {name: "):
				parse(page, "plans:\n- name: plan\n  rules:\n  "+strings.ReplaceAll(text, "\n", "\n  "))
			default:
				assert.True(t, strings.HasPrefix(text, "# "), "%s has YAML that is no config; open it with a comment that names its file:\n%s", page, text)
				continue
			}
			blocks++
		}
	}
	assert.NotZero(t, blocks)
}
