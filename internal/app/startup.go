package app

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/app/demo"
	"github.com/quotaline/quotaline/internal/email"
	"github.com/quotaline/quotaline/internal/jobs/fleet"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/portalui"
)

// restoreQuotas runs before the server answers, so that the first check sees the right quotas and balances.
// A failure does not stop the server, because the background jobs retry.
func (s *Server) restoreQuotas(ctx context.Context) error {
	if err := s.checkpoints.Recover(ctx); err != nil {
		s.env.Log.Error("cannot restore quotas yet", "cause", err)
	} else if err := s.checkpoints.ApplyPending(ctx); err != nil {
		s.env.Log.Error("cannot apply pending quota charges yet", "cause", err)
	} else if err := s.checkpoints.RepairBalances(ctx); err != nil {
		s.env.Log.Error("cannot restore balances yet", "cause", err)
	}
	return nil
}

// joinFleet runs before the server answers, so that the first check uses this instance's share of a limit.
func (s *Server) joinFleet(ctx context.Context) error {
	if err := s.recordEarlierInstances(ctx); err != nil {
		return err
	}
	s.member = &fleet.Member{
		DB: s.db, Name: s.instanceName(), Limiter: s.limiter, Degraded: s.metrics.Degraded, Warnings: s.warnings,
		Checks: s.recorder.Checks, Now: s.report.Now, SendsMail: s.auth.SendsMail,
	}
	if err := s.member.Join(ctx); err != nil {
		return err
	}
	s.onClose(s.member.Leave)
	s.registerJobMetrics()
	return nil
}

// recordEarlierInstances records the incidents that can make a bill inexact: an upgrade from a release without meters,
// or the crash of an instance with an embedded database.
func (s *Server) recordEarlierInstances(ctx context.Context) error {
	if err := s.db.RecordUpgrade(ctx, s.report.Now()); err != nil || s.settings.DatabaseURL != "" {
		return err
	}
	// An embedded database has no other instances. The row of a killed one would block new features for an hour.
	wasKilled, err := s.db.DeleteAllInstances(ctx)
	if err != nil || !wasKilled {
		return err
	}
	return s.db.RecordIncident(ctx, model.InstanceLost, s.report.Now())
}

// seed applies the demo data and the config file.
func (s *Server) seed(ctx context.Context) error {
	if s.settings.Demo {
		if err := demo.Seed(ctx, s.control, s.bills); err != nil {
			return fmt.Errorf("--demo: %w", err)
		}
	}
	if s.settings.ConfigFile != "" {
		outcome, err := s.control.ApplyAtStart(ctx, s.settings.configText)
		if err != nil {
			return fmt.Errorf("%s was not applied:\n%w", s.settings.ConfigFile, err)
		}
		s.env.Log.Info("read the config file", "file", s.settings.ConfigFile, "changes", len(outcome.Changes))
		for _, warning := range outcome.Warnings {
			s.env.Log.Warn("the config file may not mean what was intended", "warning", warning.String())
		}
		for _, secret := range outcome.Secrets {
			fmt.Fprintln(s.env.Out, secret)
		}
	}
	return nil
}

// printWelcome tells the operator how to open the console and make a first check.
func (s *Server) printWelcome(ctx context.Context) error {
	link, needsFirstOperator, err := s.auth.StartupLink(ctx, s.settings.Demo)
	if err != nil {
		return err
	}
	prompt, address := "Sign in to the console", s.URL+consoleui.Home
	key := "YOUR_KEY"
	if s.settings.Demo {
		key = demo.Secret
		prompt = "Open the console (the link works once, for 15 minutes)"
		address = link.URL(s.URL) + "?next=" + consoleui.KeyURL(model.KeyName{Account: demo.Account, Key: demo.Key})
	} else if needsFirstOperator {
		prompt, address = "Create the first operator (the link works once, for three days)", link.URL(s.URL)
	}
	if s.auth.IsSignUpOpen() {
		address += "\n\n" + s.signUpPrompt() + ":\n  " + s.URL + portalui.SignUp
	}
	listening, checkURL := s.URL, s.URL
	if s.auth.SendsMail && s.settings.SMTPURL != email.LogURL && s.settings.PublicURL == "" {
		listening += "\nThe links in its mail lead there too. For anyone else to open them, set --public-url."
	}
	if s.checkListener != nil {
		checkURL = urlOf(s.checkListener)
		listening += "\nIts check port is " + checkURL
	}
	_, err = fmt.Fprintf(s.env.Out, `
Quotaline is listening on %s

%s:
  %s

Make a check, and repeat it to reach a 429:
  curl -i -H 'X-API-Key: %s' %s/check

`, listening, prompt, address, key, checkURL)
	return err
}

func (s *Server) signUpPrompt() string {
	if s.settings.SMTPURL == email.LogURL {
		return "Sign up as a customer (the mail is printed here)"
	}
	return "Customers sign up at"
}
