package postgres

import (
	"context"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	selectNetworks = "SELECT id, cidr, action, expires_at, note, created_at FROM networks "
	// unexpiredNetwork takes the time as $1.
	unexpiredNetwork = "coalesce(expires_at > $1, true) "
)

var scanNetwork = scanInto(func(n *model.Network) []any {
	return []any{&n.ID, &n.CIDR, &n.Action, (*zeronull.Timestamptz)(&n.ExpiresAt), &n.Note, &n.CreatedAt}
})

// Networks lists the entries that have not expired, newest first. A search for an address or a network
// finds the entries that overlap it. Any other search looks at the address, the action and the note.
func (q Queries) Networks(ctx context.Context, now time.Time, params model.ListParams) ([]model.Network, error) {
	condition, args := networksMatching(now, params.Search)
	return collect(ctx, q, scanNetwork, selectNetworks+condition+" ORDER BY id DESC"+limitClause(params), args...)
}

// CountNetworks returns the number of entries that [Queries.Networks] finds for a search.
func (q Queries) CountNetworks(ctx context.Context, now time.Time, search string) (int64, error) {
	condition, args := networksMatching(now, search)
	return queryValue[int64](ctx, q, "SELECT count(*) FROM networks "+condition, args...)
}

func networksMatching(now time.Time, search string) (where string, args []any) {
	where = "WHERE " + unexpiredNetwork + "AND "
	if searched, err := model.ParseCIDR(search); err == nil {
		return where + "cidr && $2", []any{now, searched}
	}
	words := parseSearch(model.ListParams{Search: search}).accented
	return where + likeAll("text(cidr) || ' ' || action || ' ' || lower(note)", "$2"), []any{now, likePatterns(words)}
}

// NetworksWithCIDRs returns the entries for exactly those networks, unless they have expired.
func (q Queries) NetworksWithCIDRs(ctx context.Context, now time.Time, cidrs []netip.Prefix) ([]model.Network, error) {
	return collect(ctx, q, scanNetwork, selectNetworks+"WHERE "+unexpiredNetwork+"AND cidr IN (SELECT unnest($2::cidr[]))", now, cidrs)
}

// Network returns the entry with that id, unless it has expired.
func (q Queries) Network(ctx context.Context, now time.Time, id int64) (model.Network, error) {
	found, err := collect(ctx, q, scanNetwork, selectNetworks+"WHERE "+unexpiredNetwork+"AND id = $2", now, id)
	switch {
	case err != nil:
		return model.Network{}, err
	case len(found) == 0:
		return model.Network{}, model.NewError(model.ErrNotFound, "there is no such network; it may have expired or been removed")
	}
	return found[0], nil
}

// SaveNetworks creates or replaces the entries for their networks.
func (tx *Tx) SaveNetworks(ctx context.Context, all []model.Network) error {
	return InChunks(all, func(networks []model.Network) error {
		return tx.exec(ctx, `
			INSERT INTO networks (cidr, action, expires_at, note, created_at, revision)
			SELECT *, $6::bigint FROM unnest($1::cidr[], $2::text[], $3::timestamptz[], $4::text[], $5::timestamptz[])
			ON CONFLICT (cidr) DO UPDATE SET action = excluded.action, expires_at = excluded.expires_at, note = excluded.note,
				created_at = excluded.created_at, revision = excluded.revision`,
			column(networks, func(n *model.Network) netip.Prefix { return n.CIDR }),
			column(networks, func(n *model.Network) string { return string(n.Action) }),
			column(networks, func(n *model.Network) zeronull.Timestamptz { return zeronull.Timestamptz(n.ExpiresAt) }),
			column(networks, func(n *model.Network) string { return n.Note }),
			column(networks, func(n *model.Network) time.Time { return n.CreatedAt }),
			tx.Revision)
	})
}

// DeleteNetworks deletes the entries with those ids, and all that have expired.
func (tx *Tx) DeleteNetworks(ctx context.Context, now time.Time, ids []int64) error {
	return tx.exec(ctx, `
		WITH deleted AS (DELETE FROM networks WHERE expires_at <= $1 OR id = ANY($2) RETURNING cidr)
		INSERT INTO deletions (revision, network) SELECT $3, cidr FROM deleted`, now, ids, tx.Revision)
}

// deleteExpiredNetworks writes only if there is something to delete, since a write changes the config's ETag.
func (db *DB) deleteExpiredNetworks(ctx context.Context, now time.Time) error {
	found, err := queryValue[bool](ctx, db.Queries, "SELECT EXISTS (SELECT FROM networks WHERE expires_at <= $1)", now)
	if err != nil || !found {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error { return tx.DeleteNetworks(ctx, now, nil) })
}

// addNetworkChanges adds the entries that were saved or deleted after a revision.
func (q Queries) addNetworkChanges(ctx context.Context, c *Changes, revision int64) (err error) {
	c.Networks, err = collect(ctx, q, scanNetwork, selectNetworks+"WHERE revision > $1", revision)
	if err == nil && !c.Full {
		c.DeletedNetworks, err = collect(ctx, q, pgx.RowTo[netip.Prefix],
			"SELECT network FROM deletions WHERE revision > $1 AND network IS NOT NULL", revision)
	}
	return err
}
