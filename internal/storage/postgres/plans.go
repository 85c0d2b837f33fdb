package postgres

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	selectVersions = `SELECT p.name, v.plan, v.version, v.saved_at, v.saved_by, p.revision, v.id, v.tallied
		FROM plans p JOIN plan_versions v ON v.plan_id = p.id `
	selectPlans = selectVersions + "AND v.version = p.version "
)

// scanPlan reports an undecodable plan in DecodeError, because failing would break every list and
// every write.
func scanPlan(row pgx.CollectableRow) (p model.PlanVersion, _ error) {
	var document []byte
	if err := row.Scan(&p.Name, &document, &p.Version, &p.SavedAt, &p.SavedBy, &p.Revision, &p.ID, &p.Tallied); err != nil {
		return p, err
	}
	p.DecodeError = json.Unmarshal(document, &p.Plan)
	return p, nil
}

// Plans lists the plans by name. It filters by plan.
func (q Queries) Plans(ctx context.Context, params model.ListParams) ([]model.PlanVersion, error) {
	return collect(ctx, q, scanPlan, selectPlans+"WHERE p.id LIKE ALL($1) AND $2 IN ('', p.id) ORDER BY p.id"+limitClause(params),
		parseSearch(params).patterns(), foldFilter(params.Plan))
}

// Plan returns a plan's current version.
func (q Queries) Plan(ctx context.Context, name string) (model.PlanVersion, error) {
	plans, err := collect(ctx, q, scanPlan, selectPlans+"WHERE p.id = $1", foldName(name))
	return firstOrNotFound(plans, err, model.KindPlan, name)
}

// PlanVersions lists a plan's versions, newest first.
func (q Queries) PlanVersions(ctx context.Context, name string, params model.ListParams) ([]model.PlanVersion, error) {
	return collect(ctx, q, scanPlan, selectVersions+"WHERE p.id = $1 ORDER BY v.version DESC"+limitClause(params), foldName(name))
}

// PlanVersionsSince returns the versions of all plans that may have been current at a time or later, oldest
// first. It includes those of deleted plans.
func (q Queries) PlanVersionsSince(ctx context.Context, since time.Time) ([]model.PlanVersion, error) {
	return collect(ctx, q, scanPlan, selectVersions+`
		WHERE NOT EXISTS (SELECT FROM plan_versions next WHERE (next.plan_id, next.version) = (v.plan_id, v.version + 1) AND next.saved_at <= $1)
		UNION ALL SELECT '', plan, 0, saved_at, '', 0, id, false FROM deleted_plan_versions WHERE deleted_at >= $1
		ORDER BY saved_at, id`, since)
}

// PlanVersion returns one version of a plan.
func (q Queries) PlanVersion(ctx context.Context, name string, version int64) (model.PlanVersion, error) {
	plans, err := collect(ctx, q, scanPlan, selectVersions+"WHERE p.id = $1 AND v.version = $2", foldName(name), version)
	return firstOrNotFound(plans, err, model.KindVersion, strconv.FormatInt(version, 10))
}

// AccountsByPlan returns the number of accounts on each plan, by the plan's folded name.
func (q Queries) AccountsByPlan(ctx context.Context) (map[string]int64, error) {
	var (
		plan     string
		accounts int64
		counts   = map[string]int64{}
	)
	rows, _ := q.conn.Query(ctx, "SELECT plan_id, count(*) FROM accounts GROUP BY plan_id")
	_, err := pgx.ForEachRow(rows, []any{&plan, &accounts}, func() error {
		counts[plan] = accounts
		return nil
	})
	return counts, err
}

// SavePlan adds a version of a plan and makes it the current one.
func (tx *Tx) SavePlan(ctx context.Context, plan model.PlanVersion) error {
	return tx.exec(ctx, `
		WITH current AS (
			INSERT INTO plans VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET name = $2, version = $3, revision = $4
		)
		INSERT INTO plan_versions (plan_id, version, plan, saved_at, saved_by, tallied) VALUES ($1, $3, $5, $6, $7, true)`,
		foldName(plan.Name), plan.Name, plan.Version, tx.Revision, plan.Plan, plan.SavedAt, plan.SavedBy)
}

// DeletePlan deletes a plan that no account is on. It archives the plan's versions for billing, and deletes the shadow
// statistics, sampled refusals, addresses and users that a later plan with the same name would inherit.
func (tx *Tx) DeletePlan(ctx context.Context, name string, now time.Time) error {
	if err := tx.lockUsage(ctx); err != nil {
		return err
	}
	return tx.exec(ctx, `
		WITH deleted AS (DELETE FROM plans WHERE id = $1),
			kept AS (INSERT INTO deleted_plan_versions SELECT id, plan, saved_at, $3 FROM plan_versions WHERE plan_id = $1),
			shadowed AS (DELETE FROM shadow_refusals WHERE plan_id = $1),
			refused AS (DELETE FROM refusals WHERE account_id < 0 AND plan_id = $1),
			callers AS (DELETE FROM usage_callers WHERE account_id = 0 AND plan_id = $1),
			names AS (DELETE FROM usage_names WHERE account_id = 0 AND plan_id = $1)
		INSERT INTO deletions (revision, plan_id) VALUES ($2, $1)`, foldName(name), tx.Revision, now)
}
