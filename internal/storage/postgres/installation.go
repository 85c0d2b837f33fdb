package postgres

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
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

// SetupProgress reports whether any plan, account, key and usage exists.
func (q Queries) SetupProgress(ctx context.Context) (p model.SetupProgress, err error) {
	err = q.conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM plans), EXISTS (SELECT FROM accounts),
		EXISTS (SELECT FROM keys), EXISTS (SELECT FROM usage_days)`).Scan(&p.HasPlan, &p.HasAccount, &p.HasKey, &p.HasUsage)
	return p, err
}
