package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"
)

// maxCheckHeaderBytes holds what nginx (32 KiB) and Envoy (60 KiB) accept from a client by default.
const maxCheckHeaderBytes = 64 << 10

// checkPort serves checks and probes, with fasthttp.
func (s *Server) checkPort(stopping context.Context) port {
	handler := s.checks().FastHTTP(s.health(stopping).FastHTTP())
	server := &fasthttp.Server{
		Handler: func(c *fasthttp.RequestCtx) {
			defer s.recoverFromPanic(c)
			handler(c)
			if stopping.Err() != nil { // as on the main port
				c.SetConnectionClose()
			}
		},
		HeaderReceived: func(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
			const chunked = -1
			if length := header.ContentLength(); length > 0 || length == chunked {
				return fasthttp.RequestConfig{ReadTimeout: bodyTimeout}
			}
			return fasthttp.RequestConfig{}
		},
		ReadTimeout:                  headerTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		ReadBufferSize:               maxCheckHeaderBytes,
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		// It would log malformed requests, which net/http does not, and keys with them.
		Logger: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	listener := wrappingListener{retryingListener{s.checkListener}, withLazyDeadlines}
	return port{listener: listener, serve: server.Serve, shutdown: server.ShutdownWithContext}
}

// recoverFromPanic keeps the process alive, as net/http does by itself.
func (s *Server) recoverFromPanic(c *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		s.env.Log.Error("a handler panicked", "cause", cause, "stack", string(debug.Stack()))
		c.Error("Internal Server Error", http.StatusInternalServerError)
		c.SetConnectionClose()
	}
}

// retryingListener waits out a failure to accept, as net/http does by itself.
// fasthttp would stop serving when the process runs out of file descriptors.
type retryingListener struct {
	net.Listener
}

func (l retryingListener) Accept() (net.Conn, error) {
	const pause = 50 * time.Millisecond
	for {
		conn, err := l.Listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		time.Sleep(pause)
	}
}
