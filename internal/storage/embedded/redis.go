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
		if program, err = exec.LookPath("valkey-server"); err != nil {
			return nil, errors.New("neither Redis nor Valkey is installed: run `apt-get install redis-server` " +
				"or `brew install redis`, or pass `--redis-url memory` to count in this process alone")
		}
	}
	home, err := claimFolder(path, "redis")
	if err != nil {
		return nil, err
	}

	socket := filepath.Join(home.socket, "redis.sock")
	server := &Server{
		URL:    (&url.URL{Scheme: "unix", Path: socket}).String(),
		folder: home,
		command: []string{
			program, "--dir", home.inside, "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "600",
			"--appendonly", "yes", "--save", "",
		},
		prepare: func() error { return removeIfPresent(home.join("redis.sock")) },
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
	answer, err := lines.ReadLine()
	if err == nil && answer != "+PONG" {
		return errors.New(answer) // still loading
	}
	return err
}
