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
// migrate, so a new release can back up what an old one wrote.
func (d Database) Backup(ctx context.Context, path string, env Environment) error {
	if earlier, err := os.Stat(path); path == "-" || (err == nil && !earlier.Mode().IsRegular()) {
		return fmt.Errorf("%s is not a file's name; give one such as quotaline.dump", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = d.visitExisting(ctx, env, func(url string) error {
		return postgres.Backup(ctx, url, embedded.PostgresProgram, partial)
	})
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// Restore reads a backup, or for "-" standard input, into an empty database.
func (d Database) Restore(ctx context.Context, path string, env Environment) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	return d.visit(ctx, env, func(url string) error {
		return postgres.Restore(ctx, url, embedded.PostgresProgram, file)
	})
}
