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

// migrateUp applies the missing migrations, and leaves a newer schema as it is.
// Instances that start together take turns, and wait for as long as ctx lasts.
func migrateUp(ctx context.Context, config pgx.ConnConfig, files fs.FS) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	handle := stdlib.OpenDB(config, stdlib.OptionAfterConnect(func(_ context.Context, conn *pgx.Conn) error {
		socket := conn.PgConn().Conn()
		context.AfterFunc(ctx, func() { _ = socket.Close() }) // the driver takes no context
		return nil
	}))
	defer handle.Close()

	plain, err := driver.WithInstance(handle, &driver.Config{MigrationsTable: "quotaline_migrations"})
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	defer plain.Close()
	if err := plain.Lock(); err != nil { // it ends with the connection
		return fmt.Errorf("wait for another instance's migration: %w", err)
	}
	source, err := iofs.New(files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", &atomicDriver{Driver: plain})
	if err != nil {
		return err
	}
	err = migrator.Up()
	if isNewer := errors.Is(err, fs.ErrNotExist); err == nil || isNewer || errors.Is(err, migrate.ErrNoChange) {
		return nil
	}
	return fmt.Errorf("migrate: %w", err)
}

// atomicDriver commits each migration together with its version number, so that an
// interruption leaves nothing to repair. golang-migrate by itself commits a dirty
// flag first, which only a person can clear.
type atomicDriver struct {
	database.Driver
	// running is the version of the migration in hand.
	running int
	// interrupted is the version that the first release left dirty, if any.
	interrupted int
}

// Lock does nothing: migrateUp holds the lock, since golang-migrate would give up on it after 15 s.
func (*atomicDriver) Lock() error { return nil }

func (*atomicDriver) Unlock() error { return nil }

// Version has a dirty migration run again.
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
		return d.commit("") // a migration is one transaction, so all of this one is there
	}
	return err
}

// commit waits only briefly for a table, and then tries again. While it waits,
// the queries of the instances that are serving queue up behind it.
func (d *atomicDriver) commit(statements string) error {
	const pause = 500 * time.Millisecond
	script := fmt.Sprintf("SET LOCAL lock_timeout = '500ms'; %s\n;"+
		"DELETE FROM quotaline_migrations; INSERT INTO quotaline_migrations VALUES (%d, false)", statements, d.running)
	for {
		err := d.Driver.Run(strings.NewReader(script))
		if failure, ok := errors.AsType[database.Error](err); ok { // it does not unwrap, and prints the whole script
			err = fmt.Errorf("migration %d: %w", d.running, failure.OrigErr)
		}
		if !hasCode(err, pgerrcode.LockNotAvailable, pgerrcode.DeadlockDetected) {
			return err
		}
		time.Sleep(pause)
	}
}
