package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/write/control"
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
		if err != nil {
			return err
		}
		if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%q holds no data; pass the --data-dir or --database-url that the server has", filepath.Dir(dir))
		} else if err != nil {
			return err
		}
	}
	return d.withURL(ctx, env, use)
}

// Backup writes the database to a file that only its owner can read. It does not
// migrate, so a new release can back up the database of an old one.
func (d Database) Backup(ctx context.Context, path string, env Environment) error {
	if existing, err := os.Stat(path); path == "-" || (err == nil && !existing.Mode().IsRegular()) {
		return fmt.Errorf("%s is not a file's name; give one such as quotaline.dump", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = d.withExistingURL(ctx, env, func(url string) error {
		return postgres.Backup(ctx, url, embedded.PostgresProgram, partial)
	})
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// Restore loads a backup into an empty database. The path "-" means standard input.
func (d Database) Restore(ctx context.Context, path string, env Environment) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	return d.withURL(ctx, env, func(url string) error {
		return postgres.Restore(ctx, url, embedded.PostgresProgram, file)
	})
}

// PasswordLink prints a link that sets an operator's password. With newAdmin, it instead prints a new invitation for
// the address, with the admin role.
func (d Database) PasswordLink(ctx context.Context, publicURL, email string, newAdmin bool, env Environment) error {
	base, err := parsePublicURL(publicURL)
	if err != nil {
		return fmt.Errorf("--public-url: %w", err)
	}
	return d.withExistingURL(ctx, env, func(url string) error {
		db, err := postgres.Open(ctx, url)
		if err != nil {
			return err
		}
		defer db.Close()
		loaded, err := catalog.Load(ctx, db, time.Now)
		if err != nil {
			return err
		}
		controller := &control.Control{DB: db, Catalog: loaded, Now: time.Now, Log: env.Log}
		actor := model.Actor{Name: "the command line", Role: model.RoleAdmin}
		var link model.Link
		if newAdmin {
			link, err = controller.ReinviteAdmin(ctx, actor, email)
		} else if link, err = controller.PasswordLink(ctx, actor, email); errors.Is(err, model.ErrConflict) {
			return fmt.Errorf("%w; to get in without the provider, add --new-admin", err)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(env.Out, link.URL(base))
		return err
	})
}
