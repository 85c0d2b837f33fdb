package main

import (
	"context"

	"github.com/quotaline/quotaline/internal/app"
)

// database holds the flags of the commands that connect to Postgres directly, without a running server.
type database struct {
	DatabaseURL string `placeholder:"URL" help:"As for serve."`
	DataDir     string `placeholder:"DIR" help:"As for serve."`
}

type backup struct {
	Database database `embed:""`
	File     string   `arg:"" help:"Where to write it. An existing file is replaced only once the backup is complete."`
}

func (b *backup) Run(ctx context.Context) error {
	return app.Database(b.Database).Backup(ctx, b.File, environment)
}

type restore struct {
	Database database `embed:""`
	File     string   `arg:"" help:"A backup; - for standard input."`
}

func (r *restore) Run(ctx context.Context) error {
	return app.Database(r.Database).Restore(ctx, r.File, environment)
}

type passwordLink struct {
	Database  database `embed:""`
	Email     string   `arg:"" help:"The operator's address."`
	PublicURL string   `default:"http://127.0.0.1:8080" help:"Base of the link."`
	NewAdmin  bool     `help:"Invite the address as an admin, replacing any operator who has it. For when single sign-on locks every admin out."`
}

func (p *passwordLink) Run(ctx context.Context) error {
	return app.Database(p.Database).PasswordLink(ctx, p.PublicURL, p.Email, p.NewAdmin, environment)
}
