package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// IdempotencyRecord stores the answer to a request that may be retried.
type IdempotencyRecord struct {
	ID          []byte
	Fingerprint []byte
	// Answer is nil once one of AccountIDs has been deleted.
	Answer     []byte
	AccountIDs []int64
	ExpiresAt  time.Time
}

// IdempotencyRecord returns the fingerprint and answer of a record that has not expired.
func (q Queries) IdempotencyRecord(ctx context.Context, id []byte, now time.Time) (record IdempotencyRecord, found bool, err error) {
	err = q.conn.QueryRow(ctx, "SELECT fingerprint, answer FROM idempotency_records WHERE id = $1 AND expires_at > $2", id, now).
		Scan(&record.Fingerprint, &record.Answer)
	if errors.Is(err, pgx.ErrNoRows) {
		return record, false, nil
	}
	return record, err == nil, err
}

// AddIdempotencyRecord adds a record, unless an unexpired record has the same ID.
func (q Queries) AddIdempotencyRecord(ctx context.Context, record IdempotencyRecord, now time.Time) (added bool, err error) {
	tag, err := q.conn.Exec(ctx, `
		INSERT INTO idempotency_records AS stored (id, fingerprint, answer, account_ids, expires_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET (fingerprint, answer, account_ids, expires_at) = ($2, $3, $4, $5)
		WHERE stored.expires_at <= $6`,
		record.ID, record.Fingerprint, record.Answer, record.AccountIDs, record.ExpiresAt, now)
	return tag.RowsAffected() > 0, err
}

// DeleteIdempotencyRecord deletes a record, so that its request can run again.
func (q Queries) DeleteIdempotencyRecord(ctx context.Context, id []byte) error {
	return q.exec(ctx, "DELETE FROM idempotency_records WHERE id = $1", id)
}
