package app

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/app/demo"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
)

// seed applies the demo and the config file, and greets the operator.
func (s *Server) seed(ctx context.Context) error {
	if s.settings.Demo {
		if err := demo.Seed(ctx, s.control); err != nil {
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
		for _, made := range outcome.Secrets {
			fmt.Fprintln(s.env.Out, made)
		}
	}
	return s.greet(ctx)
}

func (s *Server) greet(ctx context.Context) error {
	link, needed, err := s.auth.StartLink(ctx, s.settings.Demo)
	if err != nil {
		return err
	}
	advice, address, key := "Sign in to the console", s.URL+consoleui.Home, "YOUR_KEY"
	if s.settings.Demo {
		advice, key = "Open the console (the link works once, for 15 minutes)", demo.Secret
		address = link.URL(s.URL) + "?next=" + consoleui.KeyURL(model.KeyName{Account: demo.Account, Key: demo.Key})
	} else if needed {
		advice, address = "Create the first operator (the link works once, for three days)", link.URL(s.URL)
	}
	listening, checkURL := s.URL, s.URL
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

`, listening, advice, address, key, checkURL)
	return err
}
