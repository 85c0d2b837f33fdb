// Package app wires Quotaline's parts into a server. [Open] builds the parts, and [Server.Run]
// serves the routes in routes.go and runs the background jobs in jobs.go.
package app

import (
	"cmp"
	"context"
	"net"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/check/jwtauth"
	"github.com/quotaline/quotaline/internal/check/metrics"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/alerts"
	"github.com/quotaline/quotaline/internal/jobs/billing"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/jobs/fleet"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/mailui"
)

// Server is one instance of Quotaline.
type Server struct {
	// URL is the base URL of the links that the server generates.
	URL string

	settings settings
	env      Environment
	closers  []func()

	listener net.Listener
	// checkListener is nil without --check-listen.
	checkListener net.Listener

	db          *postgres.DB
	counters    counterStore
	catalog     *catalog.Catalog
	recorder    *usage.Recorder
	limiter     *limiter.Limiter
	checkpoints *checkpoint.Manager
	bills       *billing.Service
	member      *fleet.Member
	metrics     *metrics.Metrics
	enforcer    *enforce.Enforcer
	auth        *auth.Auth
	control     *control.Control
	creator     *control.AccountCreator
	report      *report.Report
	// mailer is nil if the server sends no mail.
	mailer *alerts.Mailer
}

// Open binds the ports, starts or connects to the stores, migrates the database and loads the
// catalog. After a successful Open the caller must call [Server.Run], which releases the resources.
func Open(ctx context.Context, config Config, env Environment) (*Server, error) {
	settings, err := config.validate(env.Out)
	if err != nil {
		return nil, err
	}
	s := &Server{settings: settings, env: env, metrics: metrics.New()}
	// The ports are bound first, so that an instance that cannot serve changes no data.
	for _, step := range []func(context.Context) error{s.listen, s.wire, s.restoreQuotas, s.joinFleet, s.seed, s.printWelcome} {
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
	if s.counters, err = s.openCounterStore(ctx, installation); err != nil {
		return err
	}
	secret, err := s.db.ReservationSecret(ctx)
	if err != nil {
		return err
	}

	now, log := time.Now, s.env.Log
	var options []limiter.Option
	if s.env.Now != nil {
		now = s.env.Now
		options = append(options, limiter.WithClock(now))
	}
	if s.catalog, err = catalog.Load(ctx, s.db, now); err != nil {
		return err
	}
	s.recorder = usage.NewRecorder(s.db, now, log)
	s.checkpoints = &checkpoint.Manager{DB: s.db, Store: s.counters.lossDetector, Now: now, Log: log}
	s.limiter = limiter.New(s.counters.store, append(options, limiter.WithCheckpoints(s.keepCheckpoint))...)
	s.checkpoints.Limiter = s.limiter
	s.bills = &billing.Service{DB: s.db, Limiter: s.limiter, Recorder: s.recorder, Checkpoints: s.checkpoints, Now: now, Log: log}
	if s.auth, err = s.newAuth(ctx, secret, now); err != nil {
		return err
	}
	if s.settings.mail != nil {
		s.mailer = &alerts.Mailer{Transport: s.settings.mail, Write: mailui.Writer{PublicURL: s.URL}.Write, UnsubscribeToken: s.auth.UnsubscribeTokens.For}
	}
	s.enforcer = &enforce.Enforcer{
		Catalog: s.catalog, Limiter: s.limiter, Usage: s.recorder, Metrics: s.metrics, RestoreBalances: s.checkpoints.RestoreBalances,
		TrustedProxies: s.settings.proxies, Secret: secret, Now: now, Log: log,
	}
	if s.settings.JWTIssuer != "" {
		s.enforcer.JWTs = jwtauth.New(s.settings.jwt(), now, log)
	}
	s.control = &control.Control{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Checkpoints: s.checkpoints,
		Passwords: s.auth.Passwords, Limits: s.auth.Limits, SendsMail: s.auth.SendsMail, CheckWebhookAddress: s.checkWebhookAddress, Now: now, Log: log,
	}
	s.creator = control.NewAccountCreator(s.control)
	s.enforcer.CreateAccounts = s.creator.Create
	s.report = &report.Report{
		DB: s.db, Catalog: s.catalog, Enforcer: s.enforcer, Recorder: s.recorder, Bills: s.bills, Checkpoints: s.checkpoints, PingRedis: s.counters.ping,
		Now: now, Retention: time.Duration(s.settings.UsageDays) * 24 * time.Hour, SlowQuery: cmp.Or(s.env.SlowQuery, report.DefaultSlowQuery),
		SendsMail: s.auth.SendsMail,
	}
	return nil
}

func (s *Server) keepCheckpoint(c limiter.Checkpoint) {
	if s.catalog.IsDurable(&c.Quota) {
		s.checkpoints.Add(c)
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
