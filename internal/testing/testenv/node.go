package testenv

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// These are the credentials of a [Node] that has a certificate. RedisUser has only the permissions
// that the manual asks for.
const (
	RedisUser     = "quotaline"
	RedisPassword = "hunter2"
	adminPassword = "admin"
)

// Node is a Redis or a Sentinel on a TCP port, which a test can kill and freeze.
type Node struct {
	Address string
	// Client lets a test inspect the server directly and inject faults.
	Client *redis.Client

	folder  string
	flags   []string
	process *exec.Cmd
}

// StartNode starts a server that keeps nothing on disk. With a certificate, it
// requires TLS and a password. Settings are lines of its config file.
func StartNode(tb testing.TB, certificate *Certificate, settings ...string) *Node {
	tb.Helper()
	n := newNode(tb, certificate, append(settings, `save ""`, "repl-diskless-sync-delay 0"))
	n.Start(tb)
	return n
}

func newNode(tb testing.TB, certificate *Certificate, settings []string) *Node {
	tb.Helper()
	port := FreePort(tb)
	n := &Node{Address: "127.0.0.1:" + port, folder: Folder(tb)}
	options := &redis.Options{Network: "unix", Addr: filepath.Join(n.folder, "redis.sock")}
	settings = append(settings, "bind 127.0.0.1", "dir "+n.folder, "unixsocket "+options.Addr)
	if certificate == nil {
		settings = append(settings, "port "+port)
	} else {
		options.Password = adminPassword
		settings = append(settings, "port 0", "tls-port "+port, "tls-auth-clients no", "tls-replication yes", "tls-cluster yes",
			"tls-cert-file "+certificate.File, "tls-ca-cert-file "+certificate.File, "tls-key-file "+certificate.KeyFile,
			"requirepass "+adminPassword, "masterauth "+adminPassword,
			fmt.Sprintf("user %s on >%s ~ql:* +@all -@dangerous +info", RedisUser, RedisPassword))
	}
	require.NoError(tb, os.WriteFile(filepath.Join(n.folder, "redis.conf"), []byte(strings.Join(settings, "\n")+"\n"), 0o600))
	n.Client = redis.NewClient(options)
	tb.Cleanup(func() {
		_ = n.Client.Close()
		n.Kill()
	})
	return n
}

// Start starts a killed server again.
func (n *Node) Start(tb testing.TB) {
	tb.Helper()
	// However the test process exits, its end of the pipe closes, and the script then kills the server.
	const watchdog = `exec 9<&0; (read _ <&9; kill -9 $$) >/dev/null 2>&1 & exec "$(command -v redis-server || command -v valkey-server)" "$@" </dev/null 9<&-`
	n.process = exec.Command("/bin/sh", append([]string{"-c", watchdog, "sh", filepath.Join(n.folder, "redis.conf")}, n.flags...)...) //nolint:noctx // Kill ends it
	n.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := n.process.StdinPipe()
	require.NoError(tb, err)
	output, err := n.process.StdoutPipe()
	require.NoError(tb, err)
	n.process.Stderr = n.process.Stdout
	require.NoError(tb, n.process.Start())

	var log []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		log = append(log, lines.Text())
		if strings.Contains(lines.Text(), "eady to accept connections") || strings.Contains(lines.Text(), "+monitor") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return
		}
	}
	require.FailNow(tb, "Redis did not start", strings.Join(log, "\n"))
}

// Kill ends the server at once.
func (n *Node) Kill() {
	if n.process != nil {
		_ = syscall.Kill(-n.process.Process.Pid, syscall.SIGKILL) // the process group includes the watchdog
		_ = n.process.Wait()
		n.process = nil
	}
}

// Freeze suspends the server with its sockets open, or resumes it.
func (n *Node) Freeze(tb testing.TB, frozen bool) {
	tb.Helper()
	signal := syscall.SIGCONT
	if frozen {
		signal = syscall.SIGSTOP
	}
	require.NoError(tb, n.process.Process.Signal(signal))
}

// Present makes a TLS server present another certificate to new connections.
func (n *Node) Present(tb testing.TB, certificate *Certificate) {
	tb.Helper()
	require.NoError(tb, n.Client.Do(tb.Context(), "CONFIG", "SET", "tls-cert-file", certificate.File, "tls-key-file", certificate.KeyFile).Err())
}

// Follow makes the server a replica, and waits until it has caught up.
func (n *Node) Follow(tb testing.TB, primary *Node) {
	tb.Helper()
	host, port, _ := net.SplitHostPort(primary.Address)
	require.NoError(tb, n.Client.Do(tb.Context(), "REPLICAOF", host, port).Err())
	n.awaitLink(tb)
}

func (n *Node) awaitLink(tb testing.TB) {
	tb.Helper()
	await(tb, "the replica has caught up", func() bool {
		return n.Client.InfoMap(tb.Context(), "replication").Item("Replication", "master_link_status") == "up"
	})
}

func await(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	require.Eventually(tb, condition, 3*time.Minute, 10*time.Millisecond, "gave up waiting until %s", what)
}
