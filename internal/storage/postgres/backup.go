package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// ProgramFinder returns the path of a Postgres program such as pg_dump, preferring the given major version.
type ProgramFinder func(ctx context.Context, name, major string) (string, error)

// Backup writes a snapshot in pg_dump's custom format.
func Backup(ctx context.Context, databaseURL string, find ProgramFinder, to io.Writer) error {
	c, err := connectClient(ctx, databaseURL, find)
	if err != nil {
		return err
	}
	defer c.conn.Close(ctx)
	if !c.installed {
		return errors.New("the database holds no data from Quotaline")
	}
	return c.run(ctx, nil, to, "pg_dump", "--format=custom")
}

// Restore atomically loads a [Backup] into a database that Quotaline has never used.
func Restore(ctx context.Context, databaseURL string, find ProgramFinder, from io.Reader) error {
	c, err := connectClient(ctx, databaseURL, find)
	if err != nil {
		return err
	}
	defer c.conn.Close(ctx)
	if c.installed {
		return errors.New("the database already contains Quotaline data; restore into an empty one, or a new --data-dir")
	}
	if err := c.run(ctx, from, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--no-comments"); err != nil {
		return err
	}
	// Redis may hold counters for ids that were assigned after the backup, so those ids must not be reused.
	_, err = c.conn.Exec(ctx, "UPDATE installation SET incarnation = DEFAULT, last_id = greatest(last_id, extract(epoch FROM now()) * 1000); ANALYZE")
	return err
}

// client runs Postgres's own programs on a database.
type client struct {
	conn      *pgx.Conn
	address   *url.URL
	find      ProgramFinder
	major     string
	installed bool
}

func connectClient(ctx context.Context, databaseURL string, find ProgramFinder) (_ *client, err error) {
	c := &client{find: find}
	c.address, err = url.Parse(databaseURL)
	if err != nil || c.address.Scheme == "" {
		return nil, errBadURL
	}
	config, err := parseURL(databaseURL)
	if err != nil {
		return nil, err
	}
	if c.conn, err = pgx.ConnectConfig(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	err = c.conn.QueryRow(ctx, `
		SELECT (current_setting('server_version_num')::int / 10000)::text, to_regclass('quotaline_migrations') IS NOT NULL`,
	).Scan(&c.major, &c.installed)
	if err != nil {
		return nil, errors.Join(err, c.conn.Close(ctx))
	}
	return c, nil
}

func (c *client) run(ctx context.Context, in io.Reader, out io.Writer, name string, args ...string) error {
	program, err := c.find(ctx, name, c.major)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname", c.commandLineURL())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &stderr
	cmd.Env = append(os.Environ(), "PGPASSWORD="+c.conn.Config().Password)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// pgxSetting matches the settings of a URL that only pgx knows.
var pgxSetting = regexp.MustCompile(`^(pool_.*|.*_cache_capacity|default_query_exec_mode)$`)

// commandLineURL omits the password, because any local user can read a command line. It also omits
// what libpq would reject: pgx's own settings, and server settings other than "options".
func (c *client) commandLineURL() string {
	address, settings, config := *c.address, c.address.Query(), c.conn.Config()
	maps.DeleteFunc(settings, func(name string, _ []string) bool {
		_, isServerSetting := config.RuntimeParams[name]
		return name == "password" || pgxSetting.MatchString(name) || (isServerSetting && name != "options")
	})
	address.User = url.User(config.User)
	address.RawQuery = strings.ReplaceAll(settings.Encode(), "+", "%20") // libpq does not decode "+" as a space
	return address.String()
}
