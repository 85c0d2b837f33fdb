package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	driver "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/quotaline/quotaline/migrations"
)

// migrateUp applies the missing steps. Instances that start together take turns
// on an advisory lock.
func migrateUp(config pgx.ConnConfig) error {
	handle := stdlib.OpenDB(config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// The driver would wait for ever. PgBouncer refuses this as a startup parameter.
		_, err := conn.Exec(ctx, "SET lock_timeout = '5min'")
		return err
	}))
	defer handle.Close()

	database, err := driver.WithInstance(handle, &driver.Config{MigrationsTable: "quotaline_migrations"})
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	defer database.Close()
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", database)
	if err != nil {
		return err
	}

	err = migrator.Up()
	if dirty, ok := errors.AsType[migrate.ErrDirty](err); ok {
		return fmt.Errorf("migration %d was interrupted; see \"A failed migration\" in docs/operations.md", dirty.Version)
	}
	switch {
	case err == nil, errors.Is(err, migrate.ErrNoChange):
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the database was written by a newer Quotaline; run that version or a later one")
	}
	return fmt.Errorf("migrate: %w", err)
}
