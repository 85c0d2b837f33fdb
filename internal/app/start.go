package app

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/demo"
	"github.com/quotaline/quotaline/internal/model"
)

// seed applies the demo and the config file, and greets the operator.
func (s *Server) seed(ctx context.Context) error {
	if s.settings.Demo {
		if _, err := s.control.ApplyDemo(ctx, demo.Config); err != nil {
			return fmt.Errorf("--demo: %w", err)
		}
	}
	if s.settings.Config.Config != "" {
		outcome, err := s.control.ApplyAtStart(ctx, s.settings.configFile)
		if err != nil {
			return fmt.Errorf("%s was not applied:\n%w", s.settings.Config.Config, err)
		}
		s.env.Log.Info("read the config file", "file", s.settings.Config.Config, "changes", len(outcome.Changes))
		for _, made := range outcome.Secrets {
			fmt.Fprintln(s.env.Out, made)
		}
	}
	return s.greet(ctx)
}

func (s *Server) greet(ctx context.Context) error {
	secret, _, err := s.auth.NewLink(ctx, model.Actor{Name: "operator", Role: model.RoleAdmin})
	if err != nil {
		return err
	}
	link, key := s.URL+"/console/enter/"+secret, "YOUR_KEY"
	if s.settings.Demo {
		link, key = link+"?next=/console/accounts/"+demo.Account+"/keys/"+demo.Key, demo.Secret
	}
	_, err = fmt.Fprintf(s.env.Out, `
Quotaline is listening on %[1]s

Open the console (the link works once, for 15 minutes):
  %[2]s

Make a check, and repeat it to reach a 429:
  curl -i -H 'X-API-Key: %[3]s' %[1]s/check

`, s.URL, link, key)
	return err
}
