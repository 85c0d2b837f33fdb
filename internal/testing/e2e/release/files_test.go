package release_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestReleasedMigrationsAndFixturesAreUnchanged(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		released := frozenFiles(t, os.DirFS(r.source(t)))
		assertCompatible(t, r, released.changesIn(frozenFiles(t, os.DirFS(root(t)))))
	})
}

// frozenFiles returns the checksums of the files that never change once released.
func frozenFiles(t *testing.T, repository fs.FS) snapshot {
	t.Helper()
	checksums := snapshot{}
	for _, pattern := range []string{"migrations/*.sql", "internal/app/testdata/releases/*/*"} {
		paths, err := fs.Glob(repository, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			content, err := fs.ReadFile(repository, path)
			require.NoError(t, err)
			checksums[path] = fmt.Sprintf("%x", sha256.Sum256(content))
		}
	}
	return checksums
}

func TestAnEditedFileIsDetected(t *testing.T) {
	t.Parallel()
	const migration, fixture = "migrations/0001_first.up.sql", "internal/app/testdata/releases/v1/redis.json"
	for path, want := range map[string]string{
		migration:                       migration + ": changed",
		fixture:                         fixture + ": changed",
		"migrations/0002_second.up.sql": "",
	} {
		repository := fstest.MapFS{migration: {}, fixture: {}}
		released := frozenFiles(t, repository)
		repository[path] = &fstest.MapFile{Data: []byte("\n")}
		assertDetected(t, want, released.changesIn(frozenFiles(t, repository)))
	}
}
