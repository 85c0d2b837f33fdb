package main

import (
	"context"
	"fmt"
	"os"

	"github.com/quotaline/quotaline/internal/cli/remote"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

type connection struct {
	URL   string `default:"http://127.0.0.1:8080" help:"The running server."`
	Token string `required:"" env:"QUOTALINE_TOKEN,QUOTALINE_ADMIN_TOKEN" placeholder:"TOKEN" help:"A token of that server."`
}

type apply struct {
	Server connection `embed:""`
	File   string     `arg:"" help:"YAML or JSON; - for standard input."`
	DryRun bool       `help:"Print what would change, and change nothing."`
	Prune  bool       `help:"Delete the plans, networks and accounts, and revoke the keys, that the file's lists leave out."`
}

func (a *apply) Run(ctx context.Context) error {
	file, err := configfile.Read(a.File)
	if err == nil {
		err = remote.Server(a.Server).Apply(ctx, file, a.DryRun, a.Prune, os.Stdout)
	}
	if err != nil {
		return fmt.Errorf("cannot apply %s:\n%w", a.File, err)
	}
	return nil
}

type export struct {
	Server connection `embed:""`
	Hashes bool       `help:"Include the hashes of keys, so that they work wherever the file is applied."`
}

func (e *export) Run(ctx context.Context) error {
	return remote.Server(e.Server).Export(ctx, e.Hashes, os.Stdout)
}

type ready struct {
	URL string `default:"http://127.0.0.1:8080" help:"The running server."`
}

func (r *ready) Run(ctx context.Context) error {
	return remote.Server{URL: r.URL}.Ready(ctx)
}
