package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Two tables hold the statistics of shadow rules. shadow_tallies counts allowed checks by plan
// version, and is the primary source. shadow_refusals comes from version 0.1.0, and identifies
// a rule only by its name. It is still written for that release's instances, and is read only for
// the untallied refusals that they added.

// ShadowRow counts the allowed checks of one account and minute, under a plan that has shadow rules.
type ShadowRow struct {
	AccountID   int64
	Minute, Day time.Time // as in a [UsageRow]
	VersionID   int64
	// WouldRefuse holds the version's shadow rules that would have refused the checks. FirstRule names
	// the first of them, because version 0.1.0 needs each check to appear under only one rule.
	WouldRefuse     model.RuleSet
	Plan, FirstRule string
	Requests        int64
}

// AddShadowTallies adds rows to both tables.
func (tx UsageTx) AddShadowTallies(ctx context.Context, all []ShadowRow) error {
	return InChunks(all, func(rows []ShadowRow) error { return tx.addShadowTallies(ctx, rows) })
}

func (q Queries) addShadowTallies(ctx context.Context, rows []ShadowRow) error {
	return q.exec(ctx, `
		WITH batch AS (
			SELECT b.*, grain, greatest(date_bin(grain, minute, 'epoch'), day) AS start
			FROM unnest($1::bigint[], $2::timestamptz[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::timestamptz[])
				AS b (account_id, minute, requests, version_id, refused_by, plan_id, rule, day),
				unnest('{1 minute, 1 hour, 1 day}'::interval[]) AS grain
		), tallies AS (
			INSERT INTO shadow_tallies AS t
			SELECT account_id, grain, start, version_id, refused_by, sum(requests) FROM batch GROUP BY 1, 2, 3, 4, 5
			ON CONFLICT (account_id, grain, start, version_id, refused_by) DO UPDATE SET requests = t.requests + excluded.requests
		)
		INSERT INTO shadow_refusals AS s (account_id, grain, start, plan_id, rule, requests, tallied)
		SELECT account_id, grain, start, plan_id, rule, sum(requests), sum(requests) FROM batch WHERE rule <> '' GROUP BY 1, 2, 3, 4, 5
		ON CONFLICT (account_id, grain, start, plan_id, rule) DO UPDATE
		SET requests = s.requests + excluded.requests, tallied = s.tallied + excluded.tallied`,
		column(rows, func(r *ShadowRow) int64 { return r.AccountID }),
		column(rows, func(r *ShadowRow) time.Time { return r.Minute }),
		column(rows, func(r *ShadowRow) int64 { return r.Requests }),
		column(rows, func(r *ShadowRow) int64 { return r.VersionID }),
		column(rows, func(r *ShadowRow) int64 { return int64(r.WouldRefuse) }),
		column(rows, func(r *ShadowRow) string { return foldName(r.Plan) }),
		column(rows, func(r *ShadowRow) string { return foldName(r.FirstRule) }),
		column(rows, func(r *ShadowRow) time.Time { return r.Day }))
}

// ShadowStep counts an account's allowed checks for one step of a series, one plan version, and one
// set of shadow rules that would have refused them.
type ShadowStep struct {
	Step        int // an index into the series
	VersionID   int64
	WouldRefuse model.RuleSet
	Requests    int64
}

// ShadowSeries returns an account's tallies in a span, by the steps that start at the given times.
func (q Queries) ShadowSeries(ctx context.Context, accountID int64, span Span, steps []time.Time) ([]ShadowStep, error) {
	return collect(ctx, q, pgx.RowToStructByPos[ShadowStep], `
		SELECT width_bucket(start, $5::timestamptz[]) - 1, version_id, refused_by, sum(requests)::bigint FROM shadow_tallies
		WHERE account_id = $1 AND grain = $2 AND start >= $3 AND start < $4 GROUP BY 1, 2, 3`,
		accountID, time.Duration(span.Grain), span.Start, span.End, steps)
}

// UntalliedStep counts the checks of an account that one shadow rule would have refused in one step
// of a series, on instances of version 0.1.0.
type UntalliedStep struct {
	Step        int
	Rule        string
	WouldRefuse int64
}

// UntalliedSeries returns the steps that belong to the runs of a plan's shadow rules.
func (q Queries) UntalliedSeries(
	ctx context.Context, accountID int64, plan string, runs []model.ShadowRun, span Span, steps []time.Time,
) ([]UntalliedStep, error) {
	grain := time.Duration(span.Grain)
	return collect(ctx, q, pgx.RowToStructByPos[UntalliedStep], `
		SELECT width_bucket(start, $6::timestamptz[]) - 1, run.rule, sum(requests - tallied)::bigint
		FROM shadow_refusals s JOIN unnest($7::text[], $8::timestamptz[]) AS run (rule, since) ON s.rule = lower(run.rule) AND start >= since
		WHERE account_id = $1 AND plan_id = $2 AND grain = $3 AND start >= $4 AND start < $5 AND requests > tallied GROUP BY 1, 2`,
		accountID, foldName(plan), grain, span.Start, span.End, steps,
		column(runs, func(r *model.ShadowRun) string { return r.Rule }),
		column(runs, func(r *model.ShadowRun) time.Time { return r.FirstRowStart(grain) }))
}

// ShadowRule summarizes what a shadow rule would have refused in a span, and lists at most
// maxAccounts accounts. Where version 0.1.0 may have allowed checks without tallying them, it
// counts the account's usage instead.
func (q Queries) ShadowRule(ctx context.Context, plan string, run *model.ShadowRun, span Span, maxAccounts int) (model.ShadowRule, error) {
	summary := model.ShadowRule{Rule: run.Rule, Since: run.Since}
	versions, grain := slices.Collect(maps.Keys(run.Versions)), time.Duration(span.Grain)
	accounts, err := collect(ctx, q, func(row pgx.CollectableRow) (a model.ShadowedAccount, err error) {
		err = row.Scan(&a.Account, &a.Allowed, &a.WouldRefuse, &summary.WouldRefuse, &summary.AccountCount)
		return a, err
	}, `
		WITH refused AS (
			SELECT account_id, requests, true AS tallied
			FROM shadow_tallies JOIN unnest(@versions::bigint[], @bits::bigint[]) AS v (version_id, rule_bit) USING (version_id)
			WHERE grain = @grain AND start >= @from AND start < @to AND refused_by <> 0 AND refused_by & rule_bit <> 0
			UNION ALL SELECT account_id, requests - tallied, false FROM shadow_refusals
			WHERE plan_id = @plan AND rule = @rule AND grain = @grain AND start >= greatest(@from, @since) AND start < @to AND requests > tallied
		), ranked AS (
			SELECT account_id, a.name, sum(requests)::bigint AS refused, @tallied AND bool_and(tallied) AS tallied,
				(sum(sum(requests)) OVER ())::bigint AS total, count(a.name) OVER () AS accounts
			FROM refused LEFT JOIN accounts a ON a.id = account_id WHERE account_id = 0 OR a.id IS NOT NULL
			GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT @listed
		)
		SELECT coalesce(name, ''), greatest(refused, (
			SELECT sum(requests) FROM shadow_tallies
			WHERE account_id = r.account_id AND grain = @grain AND start >= @from AND start < @to AND version_id = ANY(@versions)
		), (
			SELECT sum(requests) FROM `+usageTables[span.Grain]+`
			WHERE NOT r.tallied AND account_id = r.account_id AND plan_id = CASE r.account_id WHEN 0 THEN @plan ELSE '' END
				AND start >= greatest(@from, @since) AND start < @to AND rule = ''
		))::bigint, refused, total, accounts
		FROM ranked r ORDER BY refused DESC, account_id`,
		pgx.NamedArgs{
			"plan": foldName(plan), "rule": model.Fold(run.Rule), "since": run.FirstRowStart(grain), "tallied": run.Tallied,
			"versions": versions, "bits": column(versions, func(id *int64) int64 { return int64(run.Versions[*id]) }),
			"grain": grain, "from": span.Start, "to": span.End, "listed": maxAccounts,
		})
	summary.Accounts = accounts
	return summary, err
}
