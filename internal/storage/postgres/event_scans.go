package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// EventScan is the transaction in which one instance looks for events. Changes to its fields are saved on commit.
type EventScan struct {
	Queries
	// ScannedAt is when the quotas were last scanned.
	ScannedAt time.Time
	// Pause is the time until the next scan by any instance.
	Pause time.Duration
}

// ScanIfDue calls run in a transaction, unless no scan is due or another instance is scanning.
func (db *DB) ScanIfDue(ctx context.Context, run func(*EventScan) error) error {
	return db.ownTransaction(ctx, func(q Queries) error {
		scan := &EventScan{Queries: q}
		err := q.conn.QueryRow(ctx, "SELECT scanned_at FROM event_scans WHERE due_at <= now() FOR UPDATE SKIP LOCKED").Scan(&scan.ScannedAt)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := run(scan); err != nil {
			return err
		}
		return q.exec(ctx, "UPDATE event_scans SET scanned_at = $1, due_at = clock_timestamp() + $2::interval", scan.ScannedAt, scan.Pause)
	})
}

// ActiveSince lists the scopes (keys, and accounts checked without a key) that have usage from the
// minute that contains since onwards, ordered by account.
func (q Queries) ActiveSince(ctx context.Context, since time.Time) ([]model.Scope, error) {
	// Without MATERIALIZED, the planner might scan all of usage_minutes to get the rows in order.
	return collect(ctx, q, pgx.RowToStructByPos[model.Scope], `
		WITH recent AS MATERIALIZED (SELECT account_id, key_id FROM usage_minutes WHERE start >= $1)
		SELECT DISTINCT account_id, key_id, '' FROM recent WHERE account_id <> 0 ORDER BY 1, 2`, since.Truncate(time.Minute))
}

// RefusedKey is a key with its tally.
type RefusedKey struct {
	AccountID, KeyID int64
	model.Tally
}

// KeysRefusedThroughout lists the keys whose 429 rate was at least percent in every minute of a period.
func (q Queries) KeysRefusedThroughout(ctx context.Context, period model.Period, percent int64) ([]RefusedKey, error) {
	return collect(ctx, q, pgx.RowToStructByPos[RefusedKey], `
		SELECT account_id, key_id, sum(allowed)::bigint, sum(refused)::bigint, `+costTotal("sum(cost)")+`
		FROM (SELECT DISTINCT account_id, key_id FROM usage_minutes WHERE start = $1 AND key_id <> 0 AND rule <> '') k,
		LATERAL (SELECT `+tallyColumns+` FROM usage_minutes u
			WHERE u.account_id = k.account_id AND u.key_id = k.key_id AND plan_id = '' AND start >= $1 AND start < $2 GROUP BY start) minute
		WHERE refused > 0 AND refused * 100 >= (allowed + refused) * $3
		GROUP BY 1, 2 HAVING count(*) = $4 ORDER BY 1, 2`,
		period.Start, period.End, percent, int64(period.End.Sub(period.Start)/time.Minute))
}

// ExpiringKey is a key whose expiry has not been announced yet.
type ExpiringKey struct {
	AccountID int64
	Name      string
	ExpiresAt time.Time
	// Topic is the [model.EventCandidate.Topic] by which [Queries.ExpiringKeys] recognizes the announcement.
	Topic string
}

// ExpiringKeys lists some of the keys that expire within a period, and were made to last at least minLifetime.
func (q Queries) ExpiringKeys(ctx context.Context, period model.Period, minLifetime time.Duration) ([]ExpiringKey, error) {
	return collect(ctx, q, pgx.RowToStructByPos[ExpiringKey], `
		SELECT account_id, name, expires_at, t.topic
		FROM keys k, LATERAL (SELECT format('expiry %s %s', id, extract(epoch FROM expires_at)::bigint)) t (topic)
		WHERE expires_at > $1 AND expires_at <= $2 AND expires_at - created_at >= $3 AND revoked_at IS NULL
			AND NOT EXISTS (SELECT FROM events e WHERE e.account_id = k.account_id AND e.topic = t.topic COLLATE "C")
		ORDER BY expires_at LIMIT $4`, period.Start, period.End, minLifetime, RowsPerStatement)
}
