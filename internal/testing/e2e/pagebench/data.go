package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const (
	keysPerAccount = 5
	largeKeys      = 25 // the keys of the account "large", whose pages are timed
)

var (
	accounts = flag.Int("accounts", 20_000, "how many accounts there are, with five keys each")
	days     = flag.Int("days", 41, "how many days of usage each key has")
)

func secretOf(account string, key int) string {
	return fmt.Sprintf("the-secret-of-%s-%d", account, key)
}

func accountName(n int) string {
	return fmt.Sprint("account-", n)
}

func config() []byte {
	text := []byte(`
plans:
  - name: basic
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: monthly, limit: 100000000, window: month}]
  - name: daily
    listed: true
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: daily, limit: 10000000, window: day}]
accounts:
`)
	add := func(name, plan string, keys int) {
		text = fmt.Appendf(text, "  - name: %s\n    plan: %s\n    keys:\n", name, plan)
		for key := range keys {
			text = fmt.Appendf(text, "      - {name: key-%d, secret: %s}\n", key, secretOf(name, key))
		}
	}
	add("large", "basic", largeKeys)
	for n := range *accounts {
		add(accountName(n), []string{"basic", "daily"}[n%2], keysPerAccount)
	}
	return text
}

// Every key gets daily usage, and a tenth of the keys also get hourly and per-minute usage. One key
// in ten has refusals. The large account's keys and the totals have rows for each table's full
// retention. Rows are inserted in time order, as flushes would write them.
const insertUsageSQL = `
	INSERT INTO %s
	SELECT account_id, key_id, date_bin($1, now(), 'epoch') - age * $1::interval, amount, amount, '', rule %s
	FROM generate_series($2::int - 1, 0, -1) age, LATERAL (
		SELECT k.account_id, k.id AS key_id FROM keys k WHERE age < $3 AND k.id %% $4 = 0 AND k.account_id <> $5
		UNION ALL SELECT account_id, id FROM keys WHERE account_id = $5
		UNION ALL SELECT 0, 0
	) who, LATERAL (SELECT 1 + (key_id * 7919 + age) %% 1000 AS amount) a,
	unnest(CASE WHEN key_id %% 100 < 10 THEN ARRAY['', 'minute'] ELSE ARRAY[''] END) rule`

func fillUsage(ctx context.Context, databaseURL string) (rows int64, _ error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	const largeID, peaks = 1, ", amount, amount"
	for _, resolution := range []struct {
		table, extra, length       string
		retained, recent, everyNth int
	}{
		{"usage_days", peaks, "1 day", 400, *days, 1},
		{"usage_hours", peaks, "1 hour", 35 * 24, *days * 8, 10},
		{"usage_minutes", "", "1 minute", 25 * 60, *days * 5, 10},
	} {
		insert := fmt.Sprintf(insertUsageSQL, resolution.table, resolution.extra)
		tag, err := conn.Exec(ctx, insert, resolution.length, resolution.retained, resolution.recent, resolution.everyNth, largeID)
		if err != nil {
			return 0, err
		}
		rows += tag.RowsAffected()
	}
	for _, statement := range []string{
		`INSERT INTO billing_totals SELECT id, start, start + '1 month', id, id % 7, id
			FROM generate_series(date_trunc('month', now(), 'UTC') - interval '11 months', now(), '1 month') start, accounts`,
		"VACUUM ANALYZE", "CHECKPOINT",
	} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return 0, err
		}
	}
	return rows, nil
}
