// Package express answers small HTTP/1.1 requests on a connection for as long as
// nothing else comes, and then hands the connection to net/http.
//
// It parses with net/http and calls the same handler. What it saves is the rest
// of that server's work for each request: a goroutine that watches the
// connection, three timers, and copying the headers. In exchange, a
// request's context ends up to 10 ms after its client has left.
package express

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// Config says what a [Listener] answers by itself.
type Config struct {
	Handler http.Handler
	// Takes selects requests whose answer is short and has a body.
	Takes       func(*http.Request) bool
	IdleTimeout time.Duration
	Log         *slog.Logger
}

// Listener is the listener to give an [http.Server]. It accepts a connection
// once that has a request which is not for the express lane.
type Listener struct {
	net.Listener
	config  Config
	handed  chan accepted
	closing context.Context
	close   context.CancelFunc
	serving sync.WaitGroup
}

type accepted struct {
	conn net.Conn
	err  error
}

// Listen starts to serve the connections of inner.
func Listen(inner net.Listener, config Config) *Listener {
	l := &Listener{Listener: inner, config: config, handed: make(chan accepted)}
	l.closing, l.close = context.WithCancel(context.Background())
	l.serving.Go(l.acceptAll)
	return l
}

func (l *Listener) acceptAll() {
	for l.closing.Err() == nil {
		conn, err := l.Listener.Accept()
		if err != nil {
			l.hand(accepted{err: err}) // the server knows which errors to wait out
			continue
		}
		l.serving.Go(func() {
			if rest := newConnection(l, conn).serve(); rest == nil || !l.hand(accepted{conn: rest}) {
				_ = conn.Close()
			}
		})
	}
}

func (l *Listener) hand(a accepted) (taken bool) {
	select {
	case l.handed <- a:
		return true
	case <-l.closing.Done():
		return false
	}
}

// Accept implements [net.Listener].
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case a := <-l.handed:
		return a.conn, a.err
	case <-l.closing.Done():
		return nil, net.ErrClosed
	}
}

// Close stops accepting, and closes each connection once it is idle.
func (l *Listener) Close() error {
	l.close()
	return l.Listener.Close()
}

// Wait waits, after Close, until the requests in hand are answered.
func (l *Listener) Wait(ctx context.Context) error {
	done := make(chan struct{})
	go func() {
		l.serving.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return errors.New("some checks were still being answered")
	}
}
