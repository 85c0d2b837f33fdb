package app

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/check/metrics"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/jobs/fleet"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/limiter"
)

// Server is one instance of Quotaline.
type Server struct {
	// URL is the base of its links.
	URL string

	settings settings
	env      Environment
	closers  []func()

	listener net.Listener
	// checkListener is nil without --check-listen.
	checkListener net.Listener

	db          *postgres.DB
	forget      func(ctx context.Context, accounts ...string) error
	catalog     *catalog.Catalog
	recorder    *usage.Recorder
	limiter     *limiter.Limiter
	checkpoints *checkpoint.Manager
	member      *fleet.Member
	metrics     *metrics.Metrics
	enforcer    *enforce.Enforcer
	auth        *auth.Auth
	control     *control.Control
	report      *report.Report
}

// Open takes the ports, starts or reaches the stores, migrates and loads the
// catalog. Unless it fails, the server must be [Server.Run].
func Open(ctx context.Context, config Config, env Environment) (*Server, error) {
	settings, err := config.check()
	if err != nil {
		return nil, err
	}
	s := &Server{settings: settings, env: env, metrics: metrics.New()}
	// The ports come first: a start that cannot serve must change nothing.
	for _, step := range []func(context.Context) error{s.listen, s.wire, s.join, s.seed} {
		if err := step(ctx); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) wire(ctx context.Context) (err error) {
	if s.db, err = s.openPostgres(ctx); err != nil {
		return err
	}
	installation, err := s.db.Installation(ctx)
	if err != nil {
		return err
	}
	counters, err := s.openCounters(ctx, installation)
	if err != nil {
		return err
	}
	s.forget = counters.forget
	if s.catalog, err = catalog.Load(ctx, s.db); err != nil {
		return err
	}
	secret, err := s.db.ReservationSecret(ctx)
	if err != nil {
		return err
	}

	now, log, options := time.Now, s.env.Log, []limiter.Option(nil)
	if s.env.Now != nil {
		now, options = s.env.Now, append(options, limiter.WithClock(s.env.Now))
	}
	s.recorder = usage.NewRecorder(s.db, log)
	s.checkpoints = &checkpoint.Manager{DB: s.db, Store: counters.losses, Now: now, Log: log}
	s.limiter = limiter.New(counters.store, append(options, limiter.WithCheckpoints(s.checkpoints.Add))...)
	s.checkpoints.Limiter = s.limiter
	attempts, err := auth.NewSignInLimiter(s.limiter, now)
	if err != nil {
		return err
	}
	s.enforcer = &enforce.Enforcer{Catalog: s.catalog, Limiter: s.limiter, Usage: s.recorder, Metrics: s.metrics, Secret: secret, Now: now, Log: log}
	s.auth = &auth.Auth{
		DB: s.db, Tokens: s.catalog.TokenActor, AdminToken: s.settings.adminToken, SignIns: attempts, Passwords: s.env.Passwords, Now: now,
	}
	s.control = &control.Control{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Checkpoints: s.checkpoints,
		Passwords: s.env.Passwords, CheckWebhookAddress: s.checkWebhookAddress, Now: now, Log: log,
	}
	s.report = &report.Report{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Recorder: s.recorder, Checkpoints: s.checkpoints, PingRedis: counters.ping,
		Now: now, Retention: time.Duration(s.settings.UsageDays) * 24 * time.Hour,
	}
	return nil
}

// join makes the first check as right as any later one: it finds the quotas
// restored, and the limits divided.
func (s *Server) join(ctx context.Context) error {
	if err := s.checkpoints.Recover(ctx); err != nil {
		s.env.Log.Error("cannot restore quotas yet", "cause", err)
	} else if err := s.checkpoints.ApplyPending(ctx); err != nil {
		s.env.Log.Error("cannot apply pending quota charges yet", "cause", err)
	}
	if s.settings.DatabaseURL == "" { // or one that was killed would hold new features back for an hour
		if err := s.db.ForgetInstances(ctx); err != nil {
			return err
		}
	}
	s.member = &fleet.Member{
		DB: s.db, Name: s.name(), Limiter: s.limiter, Degraded: s.metrics.Degraded, Warnings: s.warnings,
		Checks: s.recorder.Checks, Now: s.report.Now,
	}
	if err := s.member.Join(ctx); err != nil {
		return err
	}
	s.onClose(s.member.Leave)
	s.measureJobs()
	return nil
}

func (s *Server) onClose(closer func()) {
	s.closers = append(s.closers, closer)
}

func (s *Server) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
