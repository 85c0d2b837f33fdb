// Package alerts raises events from stored usage and live counters, and delivers them to webhooks and by mail.
// It adds nothing to a check's path. Every instance runs it, and Postgres ensures that only one
// does each piece of work.
package alerts

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// A scan reads the counters of each active key at most once, so pausePerKey limits the whole
	// fleet to about a thousand reads a second.
	pausePerKey = time.Millisecond
	minPause    = 900 * time.Millisecond
	maxPause    = time.Minute
	scanTimeout = 90 * time.Second

	// lookBack covers usage that was flushed after the last scan, and clock skew.
	lookBack = time.Minute
	// minRefusals keeps a key that is hardly used from raising an event.
	minRefusals = 10
)

// Watcher raises events when a quota crosses a threshold, a balance runs low, or a key has a high 429 rate or is about to expire.
type Watcher struct {
	DB          *postgres.DB
	Catalog     *catalog.Catalog
	Enforcer    *enforce.Enforcer
	Checkpoints *checkpoint.Manager
	Now         func() time.Time
	Log         *slog.Logger
	// AnnouncesExpiries turns on the events for keys that are about to expire.
	AnnouncesExpiries bool

	// lastExpiryScan is the minute in which this instance last looked for keys that expire.
	lastExpiryScan time.Time
}

// Run scans periodically until ctx ends. Only one instance scans at a time.
func (w *Watcher) Run(ctx context.Context) {
	periodic.Job{Do: w.scanIfDue, ErrorMessage: "cannot scan for events"}.Run(ctx, w.Log)
}

func (w *Watcher) scanIfDue(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	return w.DB.ScanIfDue(ctx, func(scan *postgres.EventScan) error { return w.scan(ctx, scan) })
}

func (w *Watcher) scan(ctx context.Context, scan *postgres.EventScan) error {
	now := w.Now().UTC().Truncate(time.Second)
	if scan.ScannedAt.After(now) {
		scan.ScannedAt = now
	}
	unfolded, err := scan.UnfoldedUsage(ctx)
	if err != nil {
		return err
	}
	// The history does not include the batches that wait to be folded into it, so a later scan must cover their time
	// again.
	foldedUntil := now.Add(-unfolded.Age).Truncate(time.Second)
	active, err := scan.ActiveSince(ctx, scan.ScannedAt.Add(-lookBack))
	if err != nil {
		return err
	}
	scan.Pause = min(max(time.Duration(len(active))*pausePerKey, minPause), maxPause)
	settings, err := scan.Settings(ctx)
	if err != nil {
		return err
	}
	refusals, err := w.highRefusals(ctx, scan, settings.AlertSettings, now.Add(-unfolded.Age.Truncate(time.Minute)))
	if err != nil {
		return err
	}
	expiries, err := w.expiringKeys(ctx, scan, now)
	if err != nil {
		return err
	}
	accounts := w.accountsOf(active)
	crossings, crossingsErr := w.crossings(ctx, active, settings.QuotaThresholds, now)
	labelled, labelledErr := w.labelCrossings(ctx, scan, accounts, settings.QuotaThresholds, now)
	balances, balancesErr := w.lowBalances(ctx, scan, accounts, now)
	for _, err := range []error{crossingsErr, labelledErr, balancesErr} {
		if err != nil && !errors.Is(err, model.ErrUnavailable) {
			return err
		}
	}
	if crossingsErr == nil && balancesErr == nil { // If Redis is unavailable, a later scan covers this period.
		scan.ScannedAt = foldedUntil
	}
	return scan.RaiseEvents(ctx, slices.Concat(crossings, labelled, balances, refusals, expiries))
}

// accountsOf returns each account of the scopes once. They must be ordered by account.
func (w *Watcher) accountsOf(scopes []model.Scope) (accounts []catalog.Subject) {
	for i, scope := range scopes {
		if i > 0 && scope.AccountID == scopes[i-1].AccountID {
			continue
		}
		if account, exists := w.Catalog.ByScope(model.Scope{AccountID: scope.AccountID}); exists {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// highRefusals finds the keys whose 429 rate was high in each of the last complete minutes.
func (w *Watcher) highRefusals(
	ctx context.Context, scan *postgres.EventScan, settings model.AlertSettings, now time.Time,
) (candidates []model.EventCandidate, _ error) {
	if settings.RefusalPercent == 0 {
		return nil, nil
	}
	end := now.Truncate(time.Minute)
	period := model.Period{Start: end.Add(-time.Duration(settings.RefusalMinutes) * time.Minute), End: end}
	keys, err := scan.KeysRefusedThroughout(ctx, period, settings.RefusalPercent)
	for _, key := range keys {
		if subject, exists := w.Catalog.ByScope(model.Scope{AccountID: key.AccountID, KeyID: key.KeyID}); exists && key.Refused >= minRefusals {
			candidates = append(candidates, RefusalsEvent(model.HighRefusals{Period: period, Tally: key.Tally}, subject.Key(), now))
		}
	}
	return candidates, err
}
