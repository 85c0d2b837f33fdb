package embedded

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/textproto"
	"net/url"
	"os/exec"
	"path/filepath"
)

// StartRedis starts a Redis or Valkey that keeps an append-only file under path.
func StartRedis(ctx context.Context, path string, log *slog.Logger) (*Server, error) {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		program, err = exec.LookPath("valkey-server")
	}
	if err != nil {
		return nil, errors.New("neither Redis nor Valkey is installed: run `apt-get install redis-server` " +
			"or `brew install redis`, or pass `--redis-url memory` to count in this process alone")
	}
	dir, err := lockDir(path, "redis")
	if err != nil {
		return nil, err
	}

	socket := filepath.Join(dir.socketDir, "redis.sock")
	server := &Server{
		URL: (&url.URL{Scheme: "unix", Path: socket}).String(),
		dir: dir,
		command: []string{
			program, "--dir", dir.serverPath, "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "600",
			"--appendonly", "yes", "--save", "",
		},
		staleFiles: []string{"redis.sock"},
	}
	return server, server.start(ctx, log, func(ctx context.Context) error { return pingRedis(ctx, socket) })
}

func pingRedis(ctx context.Context, socket string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	lines := textproto.NewConn(conn)
	if err := lines.PrintfLine("PING"); err != nil {
		return err
	}
	reply, err := lines.ReadLine()
	if err == nil && reply != "+PONG" {
		return errors.New(reply) // Redis is still loading its data
	}
	return err
}
