package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

const selectAudit = "SELECT id, at, actor, action, kind, name, fields, coalesce(summary, '') FROM audit "

func scanAuditEntry(row pgx.CollectableRow) (e model.AuditEntry, err error) {
	err = row.Scan(&e.ID, &e.At, &e.Actor, &e.Action, &e.Kind, &e.Name, &e.Fields, &e.Summary)
	if e.Summary == "" {
		e.Summary = describe.LegacyEntry(&e).Text
	}
	return e, err
}

// Audit records who made the changes.
func (tx *Tx) Audit(ctx context.Context, actor model.Actor, at time.Time, changes []model.Change) error {
	descriptions := column(changes, func(c *model.Change) describe.Summary { return describe.Change(c, at) })
	return tx.exec(ctx, `
		INSERT INTO audit (at, actor, by_customer, action, kind, name, fields, account_id, summary, keywords)
		SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[], $6::text[], $7::jsonb[], $8::bigint[], $9::text[], $10::text[])`,
		at, actor.Name, actor.Role == model.RoleCustomer,
		column(changes, func(c *model.Change) string { return string(c.Action) }),
		column(changes, func(c *model.Change) string { return string(c.Kind) }),
		column(changes, func(c *model.Change) string { return c.Name }),
		column(changes, func(c *model.Change) []byte { return marshalList(c.Fields) }),
		column(changes, func(c *model.Change) int64 { return c.AccountID }),
		column(descriptions, func(d *describe.Summary) string { return d.Text }),
		column(descriptions, func(d *describe.Summary) string { return d.Keywords }))
}

// AuditLog lists audit entries, newest first. It searches the actor, name and description, and
// filters by account.
func (q Queries) AuditLog(ctx context.Context, params model.ListParams) ([]model.AuditEntry, error) {
	const text = `lower(actor || ' ' || name COLLATE "C") || coalesce(' ' || summary || ' ' || keywords, '')`
	search := parseKeySearch(params)
	return collect(ctx, q, scanAuditEntry, selectAudit+`
		WHERE ($3 = '' OR account_id = (SELECT id FROM accounts WHERE lower(name) = $3))
			AND (`+likeAll(text, "$1")+` OR ($1 <> $2 AND `+likeAll(text, "$2")+`))
		ORDER BY id DESC`+limitClause(params), search.patterns(), search.emailPatterns(), foldFilter(params.Account))
}

// BackfillAudit fills in the descriptions of one batch of entries that have none, newest first, so
// that a search finds them.
func (db *DB) BackfillAudit(ctx context.Context) error {
	const batchRows = 10_000
	return db.ownTransaction(ctx, func(q Queries) error {
		entries, err := collect(ctx, q, scanAuditEntry,
			selectAudit+"WHERE summary IS NULL ORDER BY id DESC LIMIT $1 FOR UPDATE SKIP LOCKED", batchRows)
		if err != nil || len(entries) == 0 {
			return err
		}
		return q.exec(ctx, `
			UPDATE audit a SET summary = d.summary, keywords = d.keywords
			FROM unnest($1::bigint[], $2::text[], $3::text[]) d (id, summary, keywords) WHERE a.id = d.id`,
			column(entries, func(e *model.AuditEntry) int64 { return e.ID }),
			column(entries, func(e *model.AuditEntry) string { return e.Summary }),
			column(entries, func(e *model.AuditEntry) string { return describe.LegacyEntry(e).Keywords }))
	})
}
