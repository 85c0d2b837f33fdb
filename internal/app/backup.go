package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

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
