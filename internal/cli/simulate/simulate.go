// Package simulate replays access logs through the in-memory limiter, on the
// logs' own clock.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/text/currency"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/model"
)

// FindPlan returns the named plan of a config, normalized.
func FindPlan(config *model.Config, name string) (model.Plan, error) {
	var names []string
	for _, plan := range config.Plans {
		if strings.EqualFold(strings.TrimSpace(plan.Name), strings.TrimSpace(name)) {
			return resolve(&plan, config.Settings.Currency.Value)
		}
		names = append(names, plan.Name)
	}
	return model.Plan{}, fmt.Errorf("%w; the file's plans are %q", model.NotFound(model.KindPlan, name), names)
}

// resolve reads a plan in the file's currency. If the file sets none and the plan is not valid in the default
// currency, it uses the first currency in which the plan is valid.
func resolve(plan *model.PlanInput, setting string) (model.Plan, error) {
	expected, err := model.ParseCurrency(cmp.Or(setting, string(model.DefaultCurrency)))
	if err != nil {
		return model.Plan{}, fmt.Errorf("settings.currency: %w", err)
	}
	resolved, err := plan.Resolve(expected)
	if err == nil || setting != "" {
		return resolved, err
	}
	for currencies := currency.Query(); currencies.Next(); {
		if other, otherErr := plan.Resolve(model.Currency(currencies.Unit().String())); otherErr == nil {
			return other, nil
		}
	}
	return resolved, err
}

// Run replays the logs against a normalized plan, as if each subject were an
// account with one key. Quotas reset in the time zone of the options.
func Run(ctx context.Context, plan model.Plan, logs []accesslog.Log, options accesslog.Options) (*Report, error) {
	r, err := newReplay(plan, options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Run does not wait for the reading goroutine after an interrupt, since it may be blocked on a terminal.
	var (
		batches = make(chan []accesslog.Entry)
		skips   accesslog.Skips
		readErr error
	)
	go func() {
		defer close(batches)
		skips, readErr = accesslog.Read(logs, options, func(batch []accesslog.Entry) error {
			select {
			case batches <- batch:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case batch, more := <-batches:
			switch {
			case !more && readErr != nil:
				return nil, readErr
			case !more:
				return r.finish(skips), nil
			}
			for i := range batch {
				if err := r.check(ctx, &batch[i]); err != nil {
					return nil, err
				}
			}
		}
	}
}
