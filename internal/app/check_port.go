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

// maxCheckHeaderBytes covers the headers that nginx (32 KiB) and Envoy (60 KiB) accept by default.
const maxCheckHeaderBytes = 64 << 10

// checkPort serves only checks and health probes, with fasthttp.
func (s *Server) checkPort(stopping context.Context) port {
	handler := s.checkHandler().FastHTTP(s.healthHandler(stopping).FastHTTP())
	server := &fasthttp.Server{
		Handler: func(c *fasthttp.RequestCtx) {
			defer s.recoverFromPanic(c)
			handler(c)
			if stopping.Err() != nil { // see mainPort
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
		// Unlike net/http, fasthttp would log malformed requests, including any keys in them.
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

// retryingListener retries a failed Accept, as net/http does by itself.
// Without it, fasthttp would stop serving when the process runs out of file descriptors.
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
