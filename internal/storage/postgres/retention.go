package postgres

import (
	"context"
	"math"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Expire deletes usage, events and mail past their retention, and expired networks, sessions, links and idempotency
// records. Billing totals and the audit log are kept. It first rolls up what folds have left in usage_recent.
func (db *DB) Expire(ctx context.Context, now time.Time, retention time.Duration) error {
	// Deleting an account changes the same rows of breakdowns in another order, which could deadlock.
	err := db.WithUsageLock(ctx, true, func(tx UsageTx) error {
		if err := tx.RollUpDetails(ctx, now, math.MaxInt); err != nil { // Without traffic, no fold does this.
			return err
		}
		return tx.deleteOlder(ctx, now, []expiry{
			{"usage_details WHERE grain = 60 AND start", min(model.MinuteRetention, retention) + time.Minute},
			{"usage_details WHERE grain = 3600 AND start", min(model.HourRetention, retention) + time.Hour},
			{"usage_details WHERE grain = 86400 AND start", retention + 24*time.Hour},
			{"usage_labels WHERE grain = 3600 AND start", min(model.HourRetention, retention) + time.Hour},
			{"usage_labels WHERE grain = 86400 AND start", retention + 24*time.Hour},
			{"usage_callers WHERE day_end", min(model.CallerRetention, retention)},
			{"denials WHERE at", min(model.DenialRetention, retention)},
			{"usage_names WHERE day", min(model.CallerRetention, retention) + 24*time.Hour},
		})
	})
	if err != nil {
		return err
	}
	if err := db.deleteExpiredNetworks(ctx, now); err != nil {
		return err
	}
	return db.deleteOlder(ctx, now, []expiry{
		{"usage_minutes WHERE start", min(model.MinuteRetention, retention) + time.Minute},
		{"usage_hours WHERE start", min(model.HourRetention, retention) + time.Hour},
		{"usage_days WHERE start", retention + 24*time.Hour},
		{"refusals WHERE at", min(model.HourRetention, retention)},
		{"shadow_refusals WHERE grain = '1 minute' AND start", min(model.MinuteRetention, retention) + time.Minute},
		{"shadow_refusals WHERE grain = '1 hour' AND start", min(model.HourRetention, retention) + time.Hour},
		{"shadow_refusals WHERE start", retention + 24*time.Hour},
		{"shadow_tallies WHERE grain = '1 minute' AND start", min(model.MinuteRetention, retention) + time.Minute},
		{"shadow_tallies WHERE grain = '1 hour' AND start", min(model.HourRetention, retention) + time.Hour},
		{"shadow_tallies WHERE start", retention + 24*time.Hour},
		{"quota_checkpoints WHERE period = 'day' AND ends_at", 24 * time.Hour},
		{"former_overrides WHERE until", limiter.MaxWindow}, // By then, every line that needs these two is final.
		{"deleted_plan_versions WHERE deleted_at", limiter.MaxWindow},
		{"usage_flushes WHERE flushed_at", model.HourRetention},
		{"events WHERE lasts_until", max(model.HourRetention, retention)},
		{"mail WHERE created_at", model.MailRetention},
		{"idempotency_records WHERE expires_at", 0},
		{"sessions WHERE expires_at", 0},
		{"links WHERE expires_at", 0},
	})
}

// expiry is a table with a condition that ends in a time, and the age of that time at which rows expire.
type expiry struct {
	rows string
	age  time.Duration
}

func (q Queries) deleteOlder(ctx context.Context, now time.Time, expiries []expiry) error {
	for _, expired := range expiries {
		if err := q.exec(ctx, "DELETE FROM "+expired.rows+" < $1", now.Add(-expired.age)); err != nil {
			return err
		}
	}
	return nil
}
