package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"
)

// mainPort serves everything, with net/http.
func (s *Server) mainPort(stopping context.Context) port {
	handler := s.checks().NetHTTP(s.router(stopping))
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Closing an idle connection instead could lose a request that is on its way.
			if stopping.Err() != nil {
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.env.Log.Handler(), slog.LevelError),
	}
	return port{listener: writeTimeoutListener{s.listener}, serve: server.Serve, shutdown: server.Shutdown}
}

// writeTimeoutListener fails a write that makes no progress. The server's own
// WriteTimeout spans a whole request, so it would also cut live pages, large
// downloads and delayed checks.
type writeTimeoutListener struct {
	net.Listener
}

func (l writeTimeoutListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return writeTimeoutConn{conn.(*net.TCPConn)}, nil
}

// halfCloser lets net/http deliver an early refusal to a client that is still sending.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

type writeTimeoutConn struct {
	halfCloser
}

func (c writeTimeoutConn) Write(p []byte) (written int, _ error) {
	const partSize = 32 << 10
	for part := range slices.Chunk(p, partSize) {
		_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // a broken connection fails the write
		n, err := c.halfCloser.Write(part)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
