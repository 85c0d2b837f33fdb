package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const changesChannel = "quotaline_changes"

// Changes bring a catalog from one revision to another. Deletions apply first.
type Changes struct {
	Revision int64
	// Full says that they start from nothing.
	Full      bool
	Deletions []model.Scope
	Plans     []model.PlanVersion
	Accounts  []model.Account
	Tokens    []model.Token // always all of them
}

// ChangesSince returns what has changed after a revision, or nil if nothing has.
// It returns everything for a negative revision, and for one that the database
// has not reached, as after a restore from backup. Keys are too many to return,
// so it shows each to changedKey, in memory that it reuses.
func (db *DB) ChangesSince(ctx context.Context, revision int64, changedKey func(*model.Key)) (*Changes, error) {
	// The changes may take long to read, but this shows a server that has gone silent.
	asking, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	if current, err := db.Installation(asking); err != nil || current.Revision == revision {
		return nil, err
	}
	var c Changes
	return &c, db.Snapshot(ctx, func(q Queries) error {
		current, err := q.Installation(ctx)
		if err != nil {
			return err
		}
		if c.Revision, c.Full = current.Revision, revision < 0 || revision > current.Revision; c.Full {
			revision = 0
		} else if c.Deletions, err = collect(ctx, q, pgx.RowToStructByPos[model.Scope],
			"SELECT account_id, key_id, plan_id FROM deletions WHERE revision > $1", revision); err != nil {
			return err
		}
		if c.Plans, err = collect(ctx, q, scanPlan, selectPlans+"WHERE p.revision > $1", revision); err != nil {
			return err
		}
		if c.Accounts, err = collect(ctx, q, scanAccount, selectAccounts+"WHERE a.revision > $1", revision); err != nil {
			return err
		}
		var key model.Key
		rows, _ := q.conn.Query(ctx, selectKeys+"WHERE revision > $1", revision) // ForEachRow reports the error
		if _, err = pgx.ForEachRow(rows, keyFields(&key), func() error { changedKey(&key); return nil }); err != nil {
			return err
		}
		c.Tokens, err = q.Tokens(ctx, model.Page{})
		return err
	})
}

// Listen calls changed once it is listening, and again after every write by any
// instance, until its connection or ctx ends.
func (db *DB) Listen(ctx context.Context, changed func()) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	for _, err = conn.Exec(ctx, "LISTEN "+changesChannel); err == nil; _, err = conn.WaitForNotification(ctx) {
		changed()
	}
	return err
}
