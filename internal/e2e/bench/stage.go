package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/e2e/launch"
	"github.com/quotaline/quotaline/internal/embedded"
)

// patience turns a hang into an error.
const patience = 2 * time.Minute

var redisReady = regexp.MustCompile(`Ready to accept connections`)

// stage is the three servers and their stores, each in a process of its own.
type stage struct {
	gin, redisRate, quotaline server
	ledger                    ledger

	folder  string
	closers []func()
}

type server struct {
	*launch.Process
	name, address string
}

// open starts everything. Even if it fails, the stage must be closed.
func (s *stage) open(ctx context.Context) (err error) {
	if s.folder, err = os.MkdirTemp("", "quotaline-bench-"); err != nil {
		return err
	}
	s.onClose(func() { _ = os.RemoveAll(s.folder) })
	redisAddress, err := s.startRedis(ctx)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if s.gin, err = s.startServer(ctx, bareGin, self, "-baseline", bareGin); err != nil {
		return err
	}
	if s.redisRate, err = s.startServer(ctx, redisRate, self, "-baseline", redisRate, "-redis", redisAddress); err != nil {
		return err
	}
	return s.startQuotaline(ctx, redisAddress)
}

func (s *stage) startQuotaline(ctx context.Context, redisAddress string) error {
	binary, err := launch.Build(ctx, s.folder)
	if err != nil {
		return err
	}
	postgres, err := embedded.StartPostgres(ctx, filepath.Join(s.folder, "postgres"), slog.Default())
	if err != nil {
		return err
	}
	s.onClose(postgres.Stop)
	if s.ledger.db, err = pgx.Connect(ctx, postgres.URL); err != nil {
		return err
	}
	s.onClose(func() { _ = s.ledger.db.Close(ctx) })
	file := filepath.Join(s.folder, "config.yaml")
	if err := os.WriteFile(file, config(), 0o600); err != nil {
		return err
	}
	s.quotaline, err = s.startServer(ctx, "quotaline", binary, "serve", "--listen", "127.0.0.1:0",
		"--database-url", postgres.URL, "--redis-url", "redis://"+redisAddress, "--config", file)
	return err
}

// startRedis starts a Redis on loopback TCP that keeps nothing on disk.
func (s *stage) startRedis(ctx context.Context) (address string, _ error) {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		if program, err = exec.LookPath("valkey-server"); err != nil {
			return "", errors.New("neither Redis nor Valkey is installed")
		}
	}
	// Redis takes port 0 to mean no TCP, so a free port is found for it.
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address = probe.Addr().String()
	_ = probe.Close()
	host, port, _ := strings.Cut(address, ":")
	_, _, err = s.start(ctx, redisReady, program, "--bind", host, "--port", port, "--dir", s.folder, "--save", "", "--appendonly", "no")
	return address, err
}

func (s *stage) startServer(ctx context.Context, name, program string, args ...string) (server, error) {
	process, url, err := s.start(ctx, launch.Listening, program, args...)
	return server{Process: process, name: name, address: strings.TrimPrefix(url, "http://")}, err
}

// start runs a program until the stage closes, and waits for it to print ready.
func (s *stage) start(ctx context.Context, ready *regexp.Regexp, program string, args ...string) (*launch.Process, string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = launch.Environ()
	process, err := launch.Start(cmd)
	if err != nil {
		return nil, "", err
	}
	s.onClose(process.Kill) // its data is thrown away
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	printed, err := process.Await(ctx, ready)
	return process, printed, err
}

func (s *stage) onClose(closer func()) { s.closers = append(s.closers, closer) }

func (s *stage) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
