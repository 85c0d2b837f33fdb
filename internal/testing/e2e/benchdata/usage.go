package benchdata

import (
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	largeID = 1
	// One key in activeEvery is active: it also has hourly and per-minute usage, breakdowns and callers.
	activeEvery = 10
)

// grain describes the rows of one length. The large account and everyone have them for the full retention.
type grain struct {
	table, peakColumns string
	length             time.Duration
	retained           int
	// One key in everyNth has the recent rows. An active key has breakdowns for the latest of them, as
	// after an upgrade; for all of them, filling the database would take many minutes.
	everyNth, recent, detailed int
}

func (s Size) grains() []grain {
	const peaks = ", amount, amount"
	return []grain{
		{table: "usage_days", peakColumns: peaks, length: 24 * time.Hour, retained: 400, everyNth: 1, recent: s.Days, detailed: 8},
		{table: "usage_hours", peakColumns: peaks, length: time.Hour, retained: 35 * 24, everyNth: activeEvery, recent: s.Days * 8, detailed: 26},
		{table: "usage_minutes", length: time.Minute, retained: 25 * 60, everyNth: activeEvery, recent: s.Days * 5, detailed: s.Days * 5},
	}
}

// One key in ten has refusals. Rows are inserted in time order, as folds would write them. A row in
// which the account's day starts is split there.
const insertTotalsSQL = `
	WITH zoned AS (SELECT k.account_id, k.id, a.time_zone FROM keys k JOIN accounts a ON a.id = k.account_id),
	large AS MATERIALIZED (SELECT * FROM zoned WHERE account_id = @large)
	INSERT INTO %s
	SELECT account_id, key_id, start, amount, amount, '', rule %s
	FROM generate_series(@retained::int - 1, 0, -1) age,
	LATERAL (SELECT date_bin(@length, now(), 'epoch') - age * @length::interval AS utc_start) utc,
	LATERAL (
		SELECT account_id, id AS key_id, time_zone FROM zoned WHERE age < @recent AND id %% @everyNth = 0 AND account_id <> @large
		UNION ALL SELECT * FROM large
		UNION ALL SELECT 0, 0, 'UTC'
	) who,
	LATERAL (SELECT 1 + (key_id * 7919 + age) %% 1000 AS amount) a,
	LATERAL (SELECT date_trunc('day', utc_start + @length - interval '1 second', time_zone) AS midnight) local,
	unnest(CASE WHEN time_zone <> 'UTC' AND midnight > utc_start AND midnight < now() THEN ARRAY[utc_start, midnight] ELSE ARRAY[utc_start] END) start,
	unnest(CASE WHEN key_id %% 100 < 10 THEN ARRAY['', 'minute'] ELSE ARRAY[''] END) rule`

// Each row of the totals is divided among ten endpoints, without a remainder. One active key in ten also
// reports two units, at its first endpoint. Minutes have only the units.
const insertDetailsSQL = `
	INSERT INTO usage_details
	SELECT u.account_id, u.key_id, '', extract(epoch FROM @length::interval), u.start,
		CASE WHEN @hasEndpoints THEN 'GET /v1/resource-' || part.n || '/{id}' ELSE '' END, u.rule, part.unit,
		CASE WHEN @hasEndpoints THEN coalesce(a.plan_id, 'basic') ELSE '' END,
		CASE WHEN part.unit = '' THEN (u.requests + part.n) / 10 ELSE 0 END,
		CASE WHEN part.unit = '' THEN (u.cost + part.n) / 10 ELSE u.cost * 100 END
	FROM %s u LEFT JOIN accounts a ON a.id = u.account_id,
		(SELECT generate_series(0, 9), '' WHERE @hasEndpoints UNION ALL VALUES (0, 'tokens'), (0, 'bytes')) part (n, unit)
	WHERE (u.account_id IN (0, @large) OR (u.key_id %% @activeEvery = 0 AND u.start > now() - @detailed::int * @length::interval))
		AND (part.unit = '' OR (u.rule = '' AND (u.account_id = @large OR u.key_id %% (10 * @activeEvery) = 0)))
	ORDER BY u.start`

// The checks of everyone, of the large account, and of one active key in ten have two labels. A key has one
// project, and an endpoint two models.
const insertLabelsSQL = `
	INSERT INTO usage_labels
	SELECT d.account_id, d.key_id, d.plan_id, grain, start, endpoint, rule, unit, plan, (requests + half) / 2, (amount + half) / 2, label.*
	FROM usage_details d, generate_series(0, 1) half,
		LATERAL (SELECT 'model-' || (hashtext(endpoint) & 3) + 4 * half AS model, 'project-' || key_id % 5 AS project) v,
		LATERAL (VALUES ('model', model, chr(10) || 'project:' || project), ('project', project, chr(10) || 'model:' || model)) label
	WHERE grain > 60 AND (d.account_id IN (0, @large) OR key_id % (10 * @activeEvery) = 0)
	ORDER BY start`

// The running hour has a row for each endpoint of an active key, and for each label, that is not rolled up yet.
// These rows count nothing, so that the breakdowns still add up to the totals.
const insertRecentSQL = `
	INSERT INTO usage_recent
	SELECT u.account_id, u.key_id, '', 3600, date_trunc('hour', now()), date_trunc('day', now(), coalesce(a.time_zone, 'UTC')),
		'GET /v1/resource-' || n || '/{id}', '', coalesce(a.plan_id, 'basic'), label.*, 'bytes tokens', 0, 0, 0, '{0, 0}'
	FROM (SELECT account_id, id FROM keys WHERE id % @activeEvery = 0 OR account_id = @large UNION ALL SELECT 0, 0) u (account_id, key_id)
		LEFT JOIN accounts a ON a.id = u.account_id, generate_series(0, 9) n,
		LATERAL (SELECT 'model-' || n % 4 AS model, 'project-' || key_id % 5 AS project) v,
		LATERAL (VALUES ('model', model, chr(10) || 'project:' || project, true), ('project', project, chr(10) || 'model:' || model, false)) label
	ORDER BY u.account_id, u.key_id`

// Each day, an active key has five addresses and five users. The large account's keys have as many as
// pruning leaves.
const insertCallersSQL = `
	INSERT INTO usage_callers
	SELECT k.account_id, k.id, '', day, kind,
		CASE kind WHEN 'user' THEN 'user-' || n ELSE host('10.0.0.0'::inet + k.id * 150 + n) END, day + '1 day', amount, amount % 7, amount
	FROM generate_series(6, 0, -1) age, keys k JOIN accounts a ON a.id = k.account_id,
		date_trunc('day', now() - age * interval '1 day', a.time_zone) day, unnest(ARRAY['address', 'user']) kind,
		generate_series(1, CASE k.account_id WHEN @large THEN @prunedCallers ELSE 5 END) n,
		LATERAL (SELECT 1 + (k.id * 7919 + n * 31 + age) % 1000 AS amount) amount
	WHERE k.id % @activeEvery = 0 OR k.account_id = @large
	ORDER BY day`

const insertBillingSQL = `
	INSERT INTO billing_totals SELECT id, month AT TIME ZONE time_zone, (month + '1 month') AT TIME ZONE time_zone, id, id % 7, id
	FROM generate_series(11, 0, -1) age, accounts,
		LATERAL (SELECT date_trunc('month', now() AT TIME ZONE time_zone) - age * interval '1 month' AS month) local`

// Each account's saved counter is as full as its id says, so that about one in five is near its quota.
const insertCheckpointsSQL = `
	INSERT INTO quota_checkpoints (account_id, key_id, ends_at, charged, refunded, rule_limit, seen_at, rule, period, per)
	SELECT id, 0, (date_trunc(period, now() AT TIME ZONE time_zone) + ('1 ' || period)::interval) AT TIME ZONE time_zone,
		id % 100 * quota / 100, 0, quota, now(), rule, period, 'account'
	FROM accounts JOIN (VALUES ('basic', 'monthly', 'month', 100000000), ('daily', 'daily', 'day', 10000000)) q (plan_id, rule, period, quota) USING (plan_id)`

func (g grain) args() pgx.NamedArgs {
	return pgx.NamedArgs{
		"length": g.length, "retained": g.retained, "everyNth": g.everyNth, "recent": g.recent, "detailed": g.detailed,
		"hasEndpoints": g.length > time.Minute, "large": largeID, "activeEvery": activeEvery,
	}
}
