package layers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherModuleCompilesOnlyWhatItImports(t *testing.T) {
	t.Parallel()
	const module, gin, pgx, redis = "github.com/quotaline/quotaline", "gin-gonic/gin", "jackc/pgx", "redis/go-redis"
	folder := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOFLAGS=-mod=mod -buildvcs=false", "GOWORK=off")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	sums, err := os.ReadFile(filepath.Join(root(t), "go.sum"))
	require.NoError(t, err)
	write("go.sum", string(sums))
	write("go.mod", fmt.Sprintf("module program\ngo 1.26.0\nrequire %[1]s v0.0.0\nreplace %[1]s => %[2]q\n", module, root(t)))

	for imports, needs := range map[string][]string{"memstore httplimit client": nil, "redisstore": {redis}, "ginlimit": {gin}} {
		program := fmt.Sprintf("package main\nimport _ %q\n", module+"/limiter")
		for name := range strings.FieldsSeq(imports) {
			program += fmt.Sprintf("import _ %q\n", module+"/limiter/"+name)
		}
		write("main.go", program+"func main() {}\n")
		run("build", ".")
		compiled := run("list", "-deps", ".")
		for _, heavy := range []string{gin, pgx, redis} {
			assert.Equal(t, slices.Contains(needs, heavy), strings.Contains(compiled, heavy), "%s and %s", imports, heavy)
		}
	}
}
