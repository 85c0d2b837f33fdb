// Package alerts raises events from what has been flushed and counted, and
// delivers them to webhooks. It adds nothing to a check's path. Every instance
// runs it, and Postgres sees to it that each piece of work is done by one.
package alerts

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/jobs/periodic"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// A scan reads the counters of each active key at most once, so the pause
	// holds the whole fleet to about a thousand reads a second.
	pausePerKey   = time.Millisecond
	shortestPause = 900 * time.Millisecond
	longestPause  = time.Minute
	scanTimeout   = 90 * time.Second

	// lookBack covers usage that was flushed after the last scan, and clocks that differ.
	lookBack = time.Minute
	// fewestRefusals keeps a key that is hardly used from raising an event.
	fewestRefusals = 10
)

// Watcher raises the events of quotas and of 429 rates.
type Watcher struct {
	DB       *postgres.DB
	Catalog  *catalog.Catalog
	Enforcer *enforce.Enforcer
	Now      func() time.Time
	Log      *slog.Logger
}

// Run takes turns with the other instances until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	periodic.Job{Do: w.scanIfDue, ErrorMessage: "cannot look for events"}.Run(ctx, w.Log)
}

func (w *Watcher) scanIfDue(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	return w.DB.ScanIfDue(ctx, func(scan *postgres.Scan) error { return w.scan(ctx, scan) })
}

func (w *Watcher) scan(ctx context.Context, scan *postgres.Scan) error {
	now := w.Now().UTC().Truncate(time.Second)
	if scan.ScannedAt.After(now) {
		scan.ScannedAt = now
	}
	active, err := scan.ActiveSince(ctx, scan.ScannedAt.Add(-lookBack))
	if err != nil {
		return err
	}
	scan.Pause = min(max(time.Duration(len(active))*pausePerKey, shortestPause), longestPause)
	settings, err := scan.Settings(ctx)
	if err != nil {
		return err
	}
	refusals, err := w.highRefusals(ctx, scan, settings.AlertSettings, now)
	if err != nil {
		return err
	}
	crossings, err := w.crossings(ctx, active, settings.QuotaThresholds, now)
	switch {
	case err == nil:
		scan.ScannedAt = now
	case !errors.Is(err, model.ErrUnavailable): // without Redis, a later scan covers this stretch too
		return err
	}
	return scan.RaiseEvents(ctx, append(crossings, refusals...))
}

// highRefusals looks at the last whole minutes.
func (w *Watcher) highRefusals(ctx context.Context, scan *postgres.Scan, settings model.AlertSettings, now time.Time) (findings []model.EventCandidate, _ error) {
	if settings.RefusalPercent == 0 {
		return nil, nil
	}
	end := now.Truncate(time.Minute)
	period := model.Period{Start: end.Add(-time.Duration(settings.RefusalMinutes) * time.Minute), End: end}
	keys, err := scan.KeysRefusedThroughout(ctx, period, settings.RefusalPercent)
	for _, key := range keys {
		if subject, exists := w.Catalog.ByScope(model.Scope{AccountID: key.AccountID, KeyID: key.KeyID}); exists && key.Refused >= fewestRefusals {
			findings = append(findings, RefusalsEvent(model.HighRefusals{Period: period, Tally: key.Tally}, subject.Key(), now))
		}
	}
	return findings, err
}
