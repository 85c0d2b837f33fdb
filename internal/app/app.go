package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/control"
	"github.com/quotaline/quotaline/internal/demo"
	"github.com/quotaline/quotaline/internal/enforce"
	"github.com/quotaline/quotaline/internal/express"
	"github.com/quotaline/quotaline/internal/fleet"
	"github.com/quotaline/quotaline/internal/postgres"
	"github.com/quotaline/quotaline/internal/report"
	"github.com/quotaline/quotaline/internal/usage"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// drainTimeout outlasts the longest delay that a check can be serving.
	drainTimeout   = limiter.MaxDelay + 5*time.Second
	idleTimeout    = 5 * time.Minute
	expiryInterval = 10 * time.Minute
)

// Server is one instance of Quotaline.
type Server struct {
	// URL is the base of its links.
	URL string

	settings settings
	env      Environment
	listener net.Listener
	closers  []func()

	db       *postgres.DB
	catalog  *catalog.Catalog
	recorder *usage.Recorder
	enforcer *enforce.Enforcer
	auth     *auth.Auth
	control  *control.Control
	report   *report.Report
}

// Open takes the port, starts or reaches the stores, migrates and loads the
// catalog. Unless it fails, the server must be [Server.Run].
func Open(ctx context.Context, config Config, env Environment) (*Server, error) {
	settings, err := config.check()
	if err != nil {
		return nil, err
	}
	s := &Server{settings: settings, env: env}
	// The port comes first: a start that cannot serve must change nothing.
	for _, step := range []func(context.Context) error{s.listen, s.wire, s.seed} {
		if err := step(ctx); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) listen(ctx context.Context) (err error) {
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.settings.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("--listen: the address %s is already in use; stop what holds it, or choose another", s.settings.Listen)
	} else if err != nil {
		return fmt.Errorf("--listen: %w; write it as 127.0.0.1:8080 or :8080", err)
	}
	s.onClose(func() { _ = s.listener.Close() }) // a shutdown has closed it already
	s.URL = s.settings.baseURL(s.listener)
	return nil
}

// Address returns the host and port that the server listens on.
func (s *Server) Address() string {
	return s.listener.Addr().String()
}

// name tells this instance from the others in the console.
func (s *Server) name() string {
	host, _ := os.Hostname() // the port alone will do
	_, port, _ := net.SplitHostPort(s.Address())
	return net.JoinHostPort(host, port)
}

func (s *Server) wire(ctx context.Context) (err error) {
	if s.db, err = s.openPostgres(ctx); err != nil {
		return err
	}
	installation, err := s.db.Installation(ctx)
	if err != nil {
		return err
	}
	store, pingRedis, err := s.openStore(ctx, installation.RedisPrefix)
	if err != nil {
		return err
	}
	if s.catalog, err = catalog.Load(ctx, s.db); err != nil {
		return err
	}
	secret, err := s.db.ReservationSecret(ctx)
	if err != nil {
		return err
	}

	now, options := time.Now, []limiter.Option(nil)
	if s.env.Now != nil {
		now, options = s.env.Now, append(options, limiter.WithClock(s.env.Now))
	}
	s.recorder = usage.NewRecorder(s.db, s.env.Log)
	limits := limiter.New(store, options...)
	attempts, err := auth.NewAttempts(limits, now)
	if err != nil {
		return err
	}
	s.enforcer = enforce.New(s.catalog, limits, s.recorder, secret, now, s.env.Log)
	s.auth = &auth.Auth{DB: s.db, Tokens: s.catalog.TokenActor, Now: now, AdminToken: s.settings.adminToken, Attempts: attempts}
	s.control = &control.Control{DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Now: now, Log: s.env.Log}
	s.control.AllowPrivateWebhooks = s.settings.AllowPrivateWebhooks
	s.report = &report.Report{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Recorder: s.recorder, PingRedis: pingRedis,
		Now: now, Retention: time.Duration(s.settings.UsageDays) * 24 * time.Hour,
	}
	return nil
}

// Run serves until ctx ends. It then finishes the requests in hand, flushes the
// usage and stops the embedded servers.
func (s *Server) Run(ctx context.Context) error {
	defer s.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler:           s.checks().Before(s.router(ctx)),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.env.Log.Handler(), slog.LevelError),
	}
	listener := express.Listen(s.listener, express.Config{Handler: server.Handler, Takes: check.IsCheck, IdleTimeout: idleTimeout, Log: s.env.Log})

	var (
		jobs   sync.WaitGroup
		served error
	)
	jobs.Go(func() { s.catalog.Follow(ctx, s.env.Log) })
	jobs.Go(func() { s.recorder.Run(ctx) })
	jobs.Go(func() { s.report.KeepRankings(ctx) })
	jobs.Go(func() { s.expire(ctx) })
	jobs.Go(func() { s.alert(ctx) })
	jobs.Go(func() { fleet.Beat(ctx, s.db, s.name()) })
	if s.settings.Demo {
		jobs.Go(func() { demo.Traffic(ctx, s.enforcer) })
	}
	jobs.Go(func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			served = err
		}
	})
	<-ctx.Done()

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	drained := server.Shutdown(draining)
	jobs.Wait()
	drained = errors.Join(drained, listener.Wait(draining))
	flushed := s.recorder.Flush(context.WithoutCancel(ctx))
	if flushed != nil {
		flushed = fmt.Errorf("the latest usage was not stored: %w", flushed)
	}
	return errors.Join(served, drained, flushed)
}

// expire needs no leader: a second instance just finds nothing to delete.
func (s *Server) expire(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.db.Expire(ctx, s.report.Now(), s.report.Retention); err != nil && ctx.Err() == nil {
			s.env.Log.Error("cannot delete old usage", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(expiryInterval):
		}
	}
}

func (s *Server) onClose(closer func()) {
	s.closers = append(s.closers, closer)
}

func (s *Server) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
