package postgres

import (
	"context"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const changesChannel = "quotaline_changes"

// Changes update a catalog from one revision to another. Deletions must be applied first.
type Changes struct {
	Revision int64
	// Full is true if the changes replace the whole catalog.
	Full      bool
	Deletions []model.Scope
	Plans     []model.PlanVersion
	Accounts  []model.Account
	Tokens    []model.Token // all tokens, changed or not
	// Endpoints is present if the setting has changed. If Full is true and Endpoints is absent, the setting is empty.
	Endpoints model.Optional[[]string]
	Access    model.AccessSettings // changed or not

	DeletedNetworks []netip.Prefix
	Networks        []model.Network
}

// ChangesSince returns what has changed after a revision, or nil if nothing has. It returns everything
// if the revision is negative or ahead of the database, as after a restore from backup. There can be
// too many keys to return, so it passes each one to changedKey, and reuses the key's memory afterwards.
func (db *DB) ChangesSince(ctx context.Context, revision int64, changedKey func(*model.Key)) (*Changes, error) {
	// Reading the changes may take long, so this quick query is what detects an unresponsive server.
	probeCtx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	if current, err := db.Installation(probeCtx); err != nil || current.Revision == revision {
		return nil, err
	}
	var c Changes
	return &c, db.Snapshot(ctx, func(q Queries) error {
		current, err := q.Installation(ctx)
		if err != nil {
			return err
		}
		c.Revision = current.Revision
		c.Full = revision < 0 || revision > current.Revision
		if c.Full {
			revision = 0
		} else if c.Deletions, err = collect(ctx, q, pgx.RowToStructByPos[model.Scope],
			"SELECT account_id, key_id, plan_id FROM deletions WHERE revision > $1 AND network IS NULL", revision); err != nil {
			return err
		}
		if c.Plans, err = collect(ctx, q, scanPlan, selectPlans+"WHERE p.revision > $1", revision); err != nil {
			return err
		}
		if c.Accounts, err = q.accountsChangedSince(ctx, revision); err != nil {
			return err
		}
		if err = q.addSettingChanges(ctx, &c, revision); err != nil {
			return err
		}
		if err = q.addNetworkChanges(ctx, &c, revision); err != nil {
			return err
		}
		var key model.Key
		rows, _ := q.conn.Query(ctx, selectKeys+"WHERE revision > $1", revision) // ForEachRow reports the error
		if _, err = pgx.ForEachRow(rows, keyFields(&key), func() error { changedKey(&key); return nil }); err != nil {
			return err
		}
		c.Tokens, err = q.Tokens(ctx, model.ListParams{})
		return err
	})
}

// accountsChangedSince adds the end of each account's latest billing period to its FormerBoundaries,
// because version 0.1.0 changes a calendar without recording them.
func (q Queries) accountsChangedSince(ctx context.Context, revision int64) ([]model.Account, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (a model.Account, err error) {
		var latestEnd []time.Time
		err = row.Scan(append(accountFields(&a), &latestEnd)...)
		a.FormerBoundaries = append(a.FormerBoundaries, latestEnd...)
		return a, err
	}, "SELECT "+accountColumns+`, ARRAY(SELECT ends_at FROM billing_totals WHERE account_id = a.id ORDER BY starts_at DESC LIMIT 1)
		FROM accounts a JOIN plans p ON p.id = a.plan_id WHERE a.revision > $1`, revision)
}

// Listen calls changed once it is listening, and again after every write by any
// instance, until its connection or ctx ends.
func (db *DB) Listen(ctx context.Context, changed func()) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	_, err = conn.Exec(ctx, "LISTEN "+changesChannel)
	for err == nil {
		changed()
		_, err = conn.WaitForNotification(ctx)
	}
	return err
}
