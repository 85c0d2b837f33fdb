// Quotaline is a distributed rate limiter with an operator console.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/quotaline/quotaline/internal/app"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version of this build."`

	Serve        serve        `cmd:"" help:"Migrate, then serve checks, the admin API and the console."`
	Apply        apply        `cmd:"" help:"Apply a config file through a running server, and print what changes."`
	Export       export       `cmd:"" help:"Print the config as a file that apply accepts."`
	Endpoints    endpoints    `cmd:"" help:"Manage the patterns that name endpoints in usage history."`
	Backup       backup       `cmd:"" help:"Write the database to a file, whether or not a server is running."`
	Restore      restore      `cmd:"" help:"Read a backup into an empty database."`
	Ready        ready        `cmd:"" help:"Succeed if a server answers checks. For a container's health check."`
	PasswordLink passwordLink `cmd:"" help:"Print a link that sets the password of an operator who is locked out."`
	Simulate     simulation   `cmd:"" help:"Replay access logs against a plan, and report who would be rate limited. Needs no server."`
}

var environment = app.Environment{Out: os.Stdout, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}

func main() {
	limitHeap()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	command := kong.Parse(new(commands),
		kong.Name("quotaline"),
		kong.Description("A distributed rate limiter with an operator console."),
		kong.DefaultEnvars("QUOTALINE"),
		kong.Vars{"version": version()},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command.FatalIfErrorf(command.Run())
}

// version returns the Git tag of this build or, if it has none, the commit's time and hash.
func version() string {
	moduleVersion := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = build.Main.Version
	}
	return fmt.Sprintf("quotaline %s %s %s/%s", moduleVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
