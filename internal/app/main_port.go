package app

import (
	"context"
	"log/slog"
	"net/http"
)

// mainPort serves every route, with net/http.
func (s *Server) mainPort(stopping context.Context) port {
	handler := s.checkHandler().NetHTTP(s.router(stopping))
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// During shutdown the client is asked to close. Closing an idle connection could lose a request in transit.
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
	return port{listener: wrappingListener{s.listener, withWriteTimeout}, serve: server.Serve, shutdown: server.Shutdown}
}
