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

// Database says where a server's Postgres is, as that server's flags do. Reaching
// it is the authority for each method, so none needs a token or a running server.
type Database struct {
	DatabaseURL string
	DataDir     string
}

// folder returns that of the embedded Postgres.
func (d Database) folder() (string, error) {
	if d.DataDir != "" {
		return filepath.Join(d.DataDir, "postgres"), nil
	}
	usual, err := defaultDataDir(false)
	return filepath.Join(usual, "postgres"), err
}

// visit calls use with the database's URL. An embedded Postgres that is not
// running is started for that long.
func (d Database) visit(ctx context.Context, env Environment, use func(url string) error) error {
	if d.DatabaseURL != "" {
		return use(d.DatabaseURL)
	}
	folder, err := d.folder()
	if err != nil {
		return err
	}
	server, err := embedded.StartPostgres(ctx, folder, env.Log)
	if running, ok := errors.AsType[*embedded.InUseError](err); ok {
		return use(running.URL)
	} else if err != nil {
		return err
	}
	defer server.Stop()
	return use(server.URL)
}

// visitExisting is visit, except that it makes no embedded Postgres.
func (d Database) visitExisting(ctx context.Context, env Environment, use func(url string) error) error {
	if d.DatabaseURL == "" {
		folder, err := d.folder()
		if _, unseen := os.Stat(folder); errors.Is(unseen, os.ErrNotExist) {
			return fmt.Errorf("%q holds no data; pass the --data-dir or --database-url that the server has", filepath.Dir(folder))
		} else if err := cmp.Or(err, unseen); err != nil {
			return err
		}
	}
	return d.visit(ctx, env, use)
}
