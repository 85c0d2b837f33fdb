package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Installation is the single row of state that describes a database.
type Installation struct {
	RedisPrefix string
	// Incarnation changes when the database is restored from a backup.
	Incarnation string
	// Revision rises with every committed [DB.Write], unless that calls [Tx.KeepRevision].
	Revision int64
	// LastID is the highest id that an account or key has had.
	LastID int64
	Demo   bool
	// ConfigHash is the hash of the config file that was last applied at startup.
	ConfigHash string
}

const installationColumns = "redis_prefix, incarnation, revision, last_id, demo, config_hash"

func (q Queries) installation(ctx context.Context, sql string) (i Installation, err error) {
	err = q.conn.QueryRow(ctx, sql).Scan(&i.RedisPrefix, &i.Incarnation, &i.Revision, &i.LastID, &i.Demo, &i.ConfigHash)
	return i, err
}

// Installation reads the database's [Installation].
func (q Queries) Installation(ctx context.Context) (Installation, error) {
	return q.installation(ctx, "SELECT "+installationColumns+" FROM installation")
}

// ReservationSecret returns the secret with which every instance signs reservations. It is kept out
// of [Installation], so that nothing prints it.
func (q Queries) ReservationSecret(ctx context.Context) ([]byte, error) {
	return queryValue[[]byte](ctx, q, "SELECT reservation_secret FROM installation")
}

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
