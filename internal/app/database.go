package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quotaline/quotaline/internal/storage/embedded"
)

// Database locates a server's Postgres by the same flags as the server. Access to the database is the
// only authorization that its methods need, so they work without a token or a running server.
type Database struct {
	DatabaseURL string
	DataDir     string
}

// postgresDir returns the directory of the embedded Postgres.
func (d Database) postgresDir() (string, error) {
	if d.DataDir != "" {
		return filepath.Join(d.DataDir, "postgres"), nil
	}
	dataDir, err := defaultDataDir(false)
	return filepath.Join(dataDir, "postgres"), err
}

// withURL calls use with the database's URL. An embedded Postgres that is not
// running is started for the duration of the call.
func (d Database) withURL(ctx context.Context, env Environment, use func(url string) error) error {
	if d.DatabaseURL != "" {
		return use(d.DatabaseURL)
	}
	dir, err := d.postgresDir()
	if err != nil {
		return err
	}
	server, err := embedded.StartPostgres(ctx, dir, env.Log)
	if running, ok := errors.AsType[*embedded.InUseError](err); ok {
		return use(running.URL)
	} else if err != nil {
		return err
	}
	defer server.Stop()
	return use(server.URL)
}

// withExistingURL is like withURL, but it fails instead of creating an embedded database.
func (d Database) withExistingURL(ctx context.Context, env Environment, use func(url string) error) error {
	if d.DatabaseURL == "" {
		dir, err := d.postgresDir()
		if _, statErr := os.Stat(dir); errors.Is(statErr, os.ErrNotExist) {
			return fmt.Errorf("%q holds no data; pass the --data-dir or --database-url that the server has", filepath.Dir(dir))
		} else if err := cmp.Or(err, statErr); err != nil {
			return err
		}
	}
	return d.withURL(ctx, env, use)
}
