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

// StartPostgres starts Postgres with its data under path. Existing data is opened with the major
// version that created it, and new data with the newest version installed.
func StartPostgres(ctx context.Context, path string, log *slog.Logger) (*Server, error) {
	dataVersion, err := os.ReadFile(filepath.Join(path, "data", "PG_VERSION"))
	isNew := errors.Is(err, os.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	binDir, err := findPostgresBinDir(ctx, strings.TrimSpace(string(dataVersion)))
	if err != nil {
		return nil, err
	}
	dir, err := lockDir(path, "postgres")
	if err != nil {
		return nil, err
	}
	if isNew {
		if err := initializePostgres(ctx, dir, binDir); err != nil {
			dir.close()
			return nil, err
		}
	}

	server := &Server{
		URL: "postgres://quotaline@/postgres?port=5432&sslmode=disable&host=" + url.QueryEscape(dir.socketDir),
		dir: dir,
		// Postgres runs in the data subdirectory, so ".." is a short path to the socket directory.
		command: []string{
			filepath.Join(binDir, "postgres"), "-D", filepath.Join(dir.serverPath, "data"),
			"-c", "listen_addresses=", "-c", "port=5432", "-c", "unix_socket_directories=..",
			"-c", "log_checkpoints=off",
		},
		// Postgres trusts the process ID in these files, but another program may have reused it.
		staleFiles: []string{"data/postmaster.pid", ".s.PGSQL.5432.lock"},
	}
	return server, server.start(ctx, log, func(ctx context.Context) error {
		conn, err := pgconn.Connect(ctx, server.URL)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
}

// initializePostgres uses a temporary directory, so that an interrupted run leaves no partial data.
func initializePostgres(ctx context.Context, dir *serverDir, binDir string) error {
	initdb := filepath.Join(binDir, "initdb")
	err := dir.run(ctx, func() (*exec.Cmd, error) {
		return exec.CommandContext(ctx, initdb, "-D", filepath.Join(dir.serverPath, "data.new"),
			"--username=quotaline", "--auth=trust", "--encoding=UTF8", "--no-locale",
		), os.RemoveAll(dir.join("data.new"))
	}, initdb)
	if err != nil {
		return err
	}
	return os.Rename(dir.join("data.new"), dir.join("data"))
}
