package testenv

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards one unix socket to another, and can inject faults.
type Proxy struct {
	// Socket is the path to connect to.
	Socket string

	// send copies what a client sends to the server.
	send      func(server io.Writer, client io.Reader)
	target    atomic.Pointer[string]
	dropReply atomic.Bool
	silent    atomic.Bool
}

// StartProxy listens on a socket of that name in a new folder.
func StartProxy(tb testing.TB, name, target string) *Proxy {
	tb.Helper()
	return startProxy(tb, name, target, func(server io.Writer, client io.Reader) { _, _ = io.Copy(server, client) })
}

func startProxy(tb testing.TB, name, target string, send func(server io.Writer, client io.Reader)) *Proxy {
	tb.Helper()
	p := &Proxy{Socket: filepath.Join(Folder(tb), name), send: send}
	p.Retarget(target)
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "unix", p.Socket)
	require.NoError(tb, err)
	ctx, stop := context.WithCancel(context.Background())
	tb.Cleanup(func() {
		stop()
		_ = listener.Close()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(ctx, client)
		}
	}()
	return p
}

// Retarget sends new connections elsewhere. Open connections keep their target.
func (p *Proxy) Retarget(target string) { p.target.Store(&target) }

// DropNextReply closes the next connection that the server answers on.
func (p *Proxy) DropNextReply() { p.dropReply.Store(true) }

// Silence discards the server's replies, or stops doing so.
func (p *Proxy) Silence(silent bool) { p.silent.Store(silent) }

func (p *Proxy) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "unix", *p.target.Load())
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	go func() {
		p.send(server, client)
		_ = server.Close()
	}()

	reply := make([]byte, 64<<10)
	for {
		n, err := server.Read(reply)
		if err != nil || p.dropReply.Swap(false) {
			return
		}
		if !p.silent.Load() {
			_, _ = client.Write(reply[:n]) // a closed client ends the copy above
		}
	}
}
