package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Tx is the transaction of a write. Only one runs at a time, so what it reads stays true until it
// ends. Changes to its Installation are saved on commit.
type Tx struct {
	Queries
	Installation
}

// NewID returns an id that no account or key has had.
func (tx *Tx) NewID() int64 {
	tx.LastID++
	return tx.LastID
}

// KeepRevision undoes the increment of the revision, so that issuing a link does not make the
// config's ETag stale.
func (tx *Tx) KeepRevision() {
	tx.Revision--
}

// Write runs write under the next revision. If write succeeds, Write commits and notifies every
// instance. Within [DB.Atomically], both happen when Atomically ends.
func (db *DB) Write(ctx context.Context, write func(*Tx) error) error {
	return db.writeTransaction(ctx, func(conn pgx.Tx) (err error) {
		tx := &Tx{Queries: Queries{conn}}
		tx.Installation, err = tx.installation(ctx, "UPDATE installation SET revision = revision + 1 RETURNING "+installationColumns)
		if err != nil {
			return err
		}
		if err := write(tx); err != nil {
			return err
		}
		return tx.exec(ctx, "UPDATE installation SET last_id = $1, demo = $2, config_hash = $3, revision = $4 RETURNING pg_notify($5, '')",
			tx.LastID, tx.Demo, tx.ConfigHash, tx.Revision, changesChannel)
	})
}
