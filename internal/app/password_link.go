package app

import (
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/write/control"
)

// PasswordLink prints a link that sets an operator's password.
func (d Database) PasswordLink(ctx context.Context, publicURL, email string, env Environment) error {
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
		loaded, err := catalog.Load(ctx, db)
		if err != nil {
			return err
		}
		controller := &control.Control{DB: db, Catalog: loaded, Now: time.Now, Log: env.Log}
		link, err := controller.PasswordLink(ctx, model.Actor{Name: "the command line", Role: model.RoleAdmin}, email)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(env.Out, link.URL(base))
		return err
	})
}
