package embedded

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// StartPostgres starts the Postgres whose data is under path, with the major
// version that made it. New data gets the newest version installed.
func StartPostgres(ctx context.Context, path string, log *slog.Logger) (*Server, error) {
	madeWith, err := os.ReadFile(filepath.Join(path, "data", "PG_VERSION"))
	isNew := errors.Is(err, os.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	programs, err := findServer(ctx, strings.TrimSpace(string(madeWith)))
	if err != nil {
		return nil, err
	}
	home, err := claimFolder(path, "postgres")
	if err != nil {
		return nil, err
	}
	if isNew {
		if err := initializePostgres(ctx, home, programs); err != nil {
			home.close()
			return nil, err
		}
	}

	const socket = ".s.PGSQL.5432"
	server := &Server{
		URL:    "postgres://quotaline@/postgres?port=5432&sslmode=disable&host=" + url.QueryEscape(home.socket),
		folder: home,
		// Postgres runs in its data folder, so ".." is a short way to say home.
		command: []string{
			filepath.Join(programs, "postgres"), "-D", filepath.Join(home.inside, "data"),
			"-c", "listen_addresses=", "-c", "port=5432", "-c", "unix_socket_directories=..",
			"-c", "log_checkpoints=off",
		},
		// Postgres trusts the process id in these, which may have been reused.
		prepare: func() error {
			return errors.Join(removeIfPresent(home.join("data", "postmaster.pid")), removeIfPresent(home.join(socket+".lock")))
		},
	}
	return server, server.start(ctx, log, func(ctx context.Context) error {
		conn, err := pgconn.Connect(ctx, server.URL)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
}

// initializePostgres builds the data aside, so that a kill leaves no half of it.
func initializePostgres(ctx context.Context, home *folder, programs string) error {
	initdb := filepath.Join(programs, "initdb")
	err := home.run(ctx, func() (*exec.Cmd, error) {
		return exec.CommandContext(ctx, initdb, "-D", filepath.Join(home.inside, "data.new"),
			"--username=quotaline", "--auth=trust", "--encoding=UTF8", "--no-locale",
		), os.RemoveAll(home.join("data.new"))
	}, initdb)
	if err != nil {
		return err
	}
	return os.Rename(home.join("data.new"), home.join("data"))
}
