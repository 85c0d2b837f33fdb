package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/control"
	"github.com/quotaline/quotaline/internal/embedded"
	"github.com/quotaline/quotaline/internal/model"
)

// PasswordLink prints a link that sets an operator's password. Reaching the
// database is its authority, so it needs no token and no running server.
func PasswordLink(ctx context.Context, config Config, email string, env Environment) (err error) {
	s := &Server{settings: settings{Config: config}, env: env}
	defer s.close()
	base, err := parsePublicURL(config.PublicURL)
	if err != nil {
		return fmt.Errorf("--public-url: %w", err)
	}
	if config.DatabaseURL == "" {
		if s.settings.DataDir, err = existingDataDir(config.DataDir); err != nil {
			return err
		}
	}
	db, err := s.openPostgres(ctx)
	if running, ok := errors.AsType[*embedded.InUseError](err); ok {
		s.settings.DatabaseURL = running.URL
		db, err = s.openPostgres(ctx)
	}
	if err != nil {
		return err
	}
	known, err := catalog.Load(ctx, db)
	if err != nil {
		return err
	}
	changes := &control.Control{DB: db, Catalog: known, Now: time.Now, Log: env.Log}
	link, err := changes.PasswordLink(ctx, model.Actor{Name: "the command line", Role: model.RoleAdmin}, email)
	if err == nil {
		_, err = fmt.Fprintln(env.Out, link.URL(base))
	}
	return err
}

func existingDataDir(given string) (string, error) {
	usual, _ := defaultDataDir(false) // without one, nothing is found below
	dir := cmp.Or(given, usual)
	if _, err := os.Stat(filepath.Join(dir, "postgres")); err != nil {
		return "", fmt.Errorf("%q holds no data; pass the --data-dir or --database-url that the server has", dir)
	}
	return dir, nil
}
