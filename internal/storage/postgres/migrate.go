package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	driver "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// migrateUp applies the missing migrations, and leaves a newer schema unchanged. Instances that
// start together migrate one at a time, and each waits until ctx ends if necessary.
func migrateUp(ctx context.Context, config pgx.ConnConfig, files fs.FS) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	db := stdlib.OpenDB(config, stdlib.OptionAfterConnect(func(_ context.Context, conn *pgx.Conn) error {
		socket := conn.PgConn().Conn()
		context.AfterFunc(ctx, func() { _ = socket.Close() }) // the driver takes no context
		return nil
	}))
	defer db.Close()

	baseDriver, err := driver.WithInstance(db, &driver.Config{MigrationsTable: "quotaline_migrations"})
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	defer baseDriver.Close()
	if err := baseDriver.Lock(); err != nil { // closing the connection releases the lock
		return fmt.Errorf("wait for another instance's migration: %w", err)
	}
	source, err := iofs.New(files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", &atomicDriver{Driver: baseDriver})
	if err != nil {
		return err
	}
	err = migrator.Up()
	isSchemaNewer := errors.Is(err, fs.ErrNotExist) // This build has no file for the database's version.
	if err == nil || isSchemaNewer || errors.Is(err, migrate.ErrNoChange) {
		return nil
	}
	return fmt.Errorf("migrate: %w", err)
}

// atomicDriver commits each migration together with its version number, so that an
// interruption leaves nothing to repair. golang-migrate by itself commits a dirty
// flag first, which only a person can clear.
type atomicDriver struct {
	database.Driver
	// running is the version of the migration being applied.
	running int
	// interrupted is the migration that version 0.1.0 left dirty, if any.
	interrupted int
}

// Lock does nothing: migrateUp holds the lock, since golang-migrate would give up on it after 15 s.
func (*atomicDriver) Lock() error { return nil }

func (*atomicDriver) Unlock() error { return nil }

// Version reports the version before a dirty migration, so that the migration runs again.
func (d *atomicDriver) Version() (version int, dirty bool, err error) {
	version, dirty, err = d.Driver.Version()
	if err != nil || !dirty {
		return version, false, err
	}
	d.interrupted = version
	if version == 1 {
		return database.NilVersion, false, nil
	}
	return version - 1, false, nil
}

func (d *atomicDriver) SetVersion(version int, _ bool) error {
	d.running = version
	return nil
}

func (d *atomicDriver) Run(migration io.Reader) error {
	statements, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	err = d.commit(string(statements))
	if d.running == d.interrupted && hasCode(err, pgerrcode.DuplicateTable, pgerrcode.DuplicateColumn) {
		return d.commit("") // a migration is one transaction, so this one was applied in full
	}
	return err
}

// commit waits only briefly for a table's lock and then retries, because the queries of serving
// instances queue behind a waiting migration.
func (d *atomicDriver) commit(statements string) error {
	const pause = 500 * time.Millisecond
	script := fmt.Sprintf("SET LOCAL lock_timeout = '500ms'; %s\n;"+
		"DELETE FROM quotaline_migrations; INSERT INTO quotaline_migrations VALUES (%d, false)", statements, d.running)
	for {
		err := d.Driver.Run(strings.NewReader(script))
		if failure, ok := errors.AsType[database.Error](err); ok { // database.Error has no Unwrap, and prints the whole script
			err = fmt.Errorf("migration %d: %w", d.running, failure.OrigErr)
		}
		if !hasCode(err, pgerrcode.LockNotAvailable, pgerrcode.DeadlockDetected) {
			return err
		}
		time.Sleep(pause)
	}
}
