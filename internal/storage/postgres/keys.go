package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/textsearch"
)

const (
	keyColumns = `k.id, k.account_id, k.name, k.hash, k.hint, k.budget, k.expires_at, k.created_at,
		k.revoked_at, k.former_hash, k.overlap_ends_at, k.revision, k.spend_budget, k.labels,
		k.paused, k.routes, k.networks, k.origins, ` + olderSecrets
	selectKeys = "SELECT " + keyColumns + " FROM keys k "
	// searchedHint is the SQL for a key's hint as pages show it, in lower case.
	searchedHint = "' " + textsearch.HintPrefix + `' || lower(hint COLLATE "C")`
)

func keyFields(k *model.Key) []any {
	return []any{
		&k.ID, &k.AccountID, &k.Name, (*hashColumn)(&k.Hash), &k.Hint, &k.Budget, (*zeronull.Timestamptz)(&k.ExpiresAt), &k.CreatedAt,
		(*zeronull.Timestamptz)(&k.RevokedAt), (*hashColumn)(&k.FormerHash), (*zeronull.Timestamptz)(&k.OverlapEndsAt), &k.Revision,
		&k.SpendBudget, &k.Labels, &k.Paused, &k.Routes, &k.Networks, &k.Origins, (*olderSecretsColumn)(&k.OlderSecrets),
	}
}

var scanKey = scanInto(keyFields)

// KeysOf lists the keys of the accounts, ordered by account and name, with each account's revoked keys last.
func (q Queries) KeysOf(ctx context.Context, accountIDs []int64, params model.ListParams) ([]model.Key, error) {
	return collect(ctx, q, scanKey,
		selectKeys+"WHERE account_id = ANY($1) AND lower(name) || "+searchedHint+` LIKE ALL($2)
		ORDER BY account_id, revoked_at IS NOT NULL, lower(name)`+limitClause(params),
		accountIDs, parseKeySearch(params).patterns())
}

// KeysByAccount returns all keys of the accounts, by the account's id.
func (q Queries) KeysByAccount(ctx context.Context, accounts []model.Account) (map[int64][]model.Key, error) {
	keys, err := q.KeysOf(ctx, column(accounts, func(a *model.Account) int64 { return a.ID }), model.ListParams{})
	byAccount := make(map[int64][]model.Key, len(accounts))
	for _, key := range keys {
		byAccount[key.AccountID] = append(byAccount[key.AccountID], key)
	}
	return byAccount, err
}

// KeyNames returns the names of an account's keys, in order.
func (q Queries) KeyNames(ctx context.Context, accountID int64) ([]string, error) {
	return collect(ctx, q, pgx.RowTo[string], "SELECT name FROM keys WHERE account_id = $1 ORDER BY name", accountID)
}

// Key returns an account's key of that name.
func (q Queries) Key(ctx context.Context, accountID int64, name string) (model.Key, error) {
	keys, err := collect(ctx, q, scanKey, selectKeys+"WHERE account_id = $1 AND lower(name) = $2", accountID, foldName(name))
	return firstOrNotFound(keys, err, model.KindKey, name)
}

// OwnedKey is a key with the names of its account and plan.
type OwnedKey struct {
	model.Key
	Account string
	Plan    string
}

const selectOwnedKeys = "SELECT " + keyColumns + `, a.name, p.name
	FROM keys k JOIN accounts a ON a.id = k.account_id JOIN plans p ON p.id = a.plan_id `

// Keys lists the keys of all accounts, ordered by account and name unless params.Sort is "newest". It
// searches both names and the hint, and filters by account and by key.
func (q Queries) Keys(ctx context.Context, params model.ListParams) ([]OwnedKey, error) {
	order := " ORDER BY " + keyOrder(params, "k.path")
	fields := func(k *OwnedKey) []any { return append(keyFields(&k.Key), &k.Account, &k.Plan) }
	return collect(ctx, q, scanInto(fields),
		selectOwnedKeys+"WHERE k.id = ANY(ARRAY(SELECT id FROM keys k"+keyListFilter+order+limitClause(params)+"))"+order, keyListArgs(params)...)
}

// keyListFilter takes [keyListArgs].
var keyListFilter = " WHERE (cardinality($1::text[]) = 0 OR " + likeAll("path || "+searchedHint, "$1") + `)
	AND ($2 = '' OR starts_with(path, $2 || '/')) AND ($3 = '' OR path = $3)`

func keyListArgs(params model.ListParams) []any {
	return []any{parseKeySearch(params).patterns(), foldFilter(params.Account), foldFilter(params.Key)}
}

// KeyIDs returns the ids of [Queries.Keys].
func (q Queries) KeyIDs(ctx context.Context, params model.ListParams) ([]int64, error) {
	return queryValue[[]int64](ctx, q,
		"SELECT ARRAY(SELECT id FROM keys k"+keyListFilter+orderClause(keyOrder(params, "k.path"), params)+limitClause(params)+")", keyListArgs(params)...)
}

func keyOrder(params model.ListParams, byName string) string {
	if params.Sort == "newest" {
		return "k.id DESC"
	}
	return byName
}

// KeyIDsOf returns the ids of [Queries.KeysOf] for one account. It can also sort by "newest".
func (q Queries) KeyIDsOf(ctx context.Context, accountID int64, params model.ListParams) ([]int64, error) {
	order := keyOrder(params, "revoked_at IS NOT NULL, lower(name)")
	return queryValue[[]int64](ctx, q, "SELECT ARRAY(SELECT id FROM keys k WHERE account_id = $1 AND lower(name) || "+searchedHint+" LIKE ALL($2)"+
		orderClause(order, params)+limitClause(params)+")", accountID, parseKeySearch(params).patterns())
}

// SaveKeys creates or replaces keys.
func (tx *Tx) SaveKeys(ctx context.Context, keys []model.Key) error {
	return tx.exec(ctx, `
		INSERT INTO keys (id, account_id, name, hash, hint, budget, expires_at, created_at, revoked_at,
			former_hash, overlap_ends_at, older_secrets, spend_budget, labels, paused, routes, networks, origins, older_secrets_for, revision, path)
		SELECT k.*, CASE WHEN k.older_secrets IS NOT NULL THEN k.hash END, $19::bigint, lower(a.name || '/' || k.name)
		FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::bytea[], $5::text[], $6::bigint[],
			$7::timestamptz[], $8::timestamptz[], $9::timestamptz[], $10::bytea[], $11::timestamptz[], $12::jsonb[], $13::bigint[], $14::jsonb[],
			$15::boolean[], $16::jsonb[], $17::jsonb[], $18::jsonb[])
			k (id, account_id, name, hash, hint, budget, expires_at, created_at, revoked_at, former_hash, overlap_ends_at, older_secrets,
				spend_budget, labels, paused, routes, networks, origins)
		JOIN accounts a ON a.id = k.account_id
		ON CONFLICT (id) DO UPDATE SET
			name = excluded.name, hash = excluded.hash, hint = excluded.hint, budget = excluded.budget,
			expires_at = excluded.expires_at, revoked_at = excluded.revoked_at, former_hash = excluded.former_hash,
			overlap_ends_at = excluded.overlap_ends_at, older_secrets = excluded.older_secrets,
			spend_budget = excluded.spend_budget, labels = excluded.labels,
			paused = excluded.paused, routes = excluded.routes, networks = excluded.networks, origins = excluded.origins,
			older_secrets_for = excluded.older_secrets_for, revision = excluded.revision, path = excluded.path`,
		column(keys, func(k *model.Key) int64 { return k.ID }),
		column(keys, func(k *model.Key) int64 { return k.AccountID }),
		column(keys, func(k *model.Key) string { return k.Name }),
		column(keys, func(k *model.Key) []byte { return k.Hash[:] }),
		column(keys, func(k *model.Key) string { return k.Hint }),
		column(keys, func(k *model.Key) *int64 { return k.Budget }),
		column(keys, func(k *model.Key) zeronull.Timestamptz { return zeronull.Timestamptz(k.ExpiresAt) }),
		column(keys, func(k *model.Key) time.Time { return k.CreatedAt }),
		column(keys, func(k *model.Key) zeronull.Timestamptz { return zeronull.Timestamptz(k.RevokedAt) }),
		column(keys, func(k *model.Key) []byte { return hashOrNull(&k.FormerHash) }),
		column(keys, func(k *model.Key) zeronull.Timestamptz { return zeronull.Timestamptz(k.OverlapEndsAt) }),
		column(keys, olderSecretsOrNull),
		column(keys, func(k *model.Key) *int64 { return k.SpendBudget }),
		column(keys, func(k *model.Key) model.Labels { return k.Labels }),
		column(keys, func(k *model.Key) bool { return k.Paused }),
		column(keys, func(k *model.Key) []byte { return listOrNull(k.Routes) }),
		column(keys, func(k *model.Key) []byte { return listOrNull(k.Networks) }),
		column(keys, func(k *model.Key) []byte { return listOrNull(k.Origins) }),
		tx.Revision)
}
