package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

// totalsIn returns a subquery of the spans' rows that meet a condition, and adds its arguments. It hides the times from
// the planner, which would assume that the newest span is empty, and scan all of its rows once for each key.
func totalsIn(spans []Span, condition string, args pgx.NamedArgs) string {
	selects := make([]string, len(spans))
	for i, span := range spans {
		args[fmt.Sprint("from", i)], args[fmt.Sprint("to", i)] = span.Start, span.End
		selects[i] = fmt.Sprintf(`SELECT account_id, key_id, start, rule, requests, cost FROM %s
			WHERE start >= (SELECT @from%[2]d::timestamptz) AND start < (SELECT @to%[2]d::timestamptz) AND %s`, usageTables[span.Grain], i, condition)
	}
	return " (" + strings.Join(selects, " UNION ALL ") + ") totals "
}

// scopesByKey is a table of the scopes in [scopeArgs]. It expands an account into one row for each of its keys, and one
// for its checks without a key, so that the index can find each key's rows in a span.
const scopesByKey = `(
	SELECT s.place, s.account_id, k.id AS key_id
	FROM unnest(@accounts::bigint[], @keys::bigint[]) WITH ORDINALITY s (account_id, key_id, place),
		LATERAL (SELECT s.key_id UNION ALL SELECT id FROM keys WHERE account_id = s.account_id AND s.key_id = 0) k (id)
) scope`

// ofScope selects the usage of a row of [scopesByKey].
const ofScope = "(account_id, key_id, plan_id) = (scope.account_id, scope.key_id, '')"

func scopeArgs(scopes []model.Scope) pgx.NamedArgs {
	return pgx.NamedArgs{
		"accounts": column(scopes, func(s *model.Scope) int64 { return s.AccountID }),
		"keys":     column(scopes, func(s *model.Scope) int64 { return s.KeyID }),
	}
}

// SeriesOfEach returns, for each account or key, the tally of each step. The steps are given by their starts.
func (q Queries) SeriesOfEach(ctx context.Context, scopes []model.Scope, spans []Span, steps []time.Time) ([][]model.Tally, error) {
	series := make([][]model.Tally, len(scopes))
	for i := range series {
		series[i] = make([]model.Tally, len(steps))
	}
	args := scopeArgs(scopes)
	args["steps"] = steps
	rows, _ := q.conn.Query(ctx, "SELECT place, step,"+summedTallies+" FROM "+scopesByKey+`, LATERAL (
		SELECT width_bucket(start, @steps::timestamptz[]) AS step,`+tallyColumns+" FROM"+totalsIn(spans, ofScope, args)+`GROUP BY 1
	) tally GROUP BY 1, 2`, args) // ForEachRow reports the error
	var (
		place, step int
		tally       model.Tally
	)
	_, err := pgx.ForEachRow(rows, []any{&place, &step, &tally.Allowed, &tally.Refused, &tally.Cost}, func() error {
		series[place-1][step-1] = tally
		return nil
	})
	return series, err
}

// TalliesOfAll returns the tally of each account or key that has usage in the spans, by id. If accountID is not 0, it
// reads only that account's rows.
func (q Queries) TalliesOfAll(ctx context.Context, byKey bool, accountID int64, spans []Span) (map[int64]model.Tally, error) {
	id, condition := "account_id", "account_id <> 0"
	if byKey {
		id = "key_id"
	}
	if accountID != 0 {
		condition = "account_id = (SELECT @account::bigint)" // See [inScope].
	}
	args := pgx.NamedArgs{"account": accountID}
	rows, _ := q.conn.Query(ctx, "SELECT "+id+","+tallyColumns+" FROM"+totalsIn(spans, condition, args)+"GROUP BY 1", args) // ForEachRow reports the error
	var (
		owner   int64
		tally   model.Tally
		tallies = map[int64]model.Tally{}
	)
	_, err := pgx.ForEachRow(rows, []any{&owner, &tally.Allowed, &tally.Refused, &tally.Cost}, func() error {
		tallies[owner] = tally
		return nil
	})
	return tallies, err
}

// LastUsed returns, for each account or key, the start of the latest row of usage that has a check, or the zero time.
func (q Queries) LastUsed(ctx context.Context, scopes []model.Scope) ([]time.Time, error) {
	latestIn := func(grain Grain) string {
		return "(SELECT start FROM " + usageTables[grain] + " WHERE " + ofScope + " AND requests > 0 ORDER BY start DESC LIMIT 1)"
	}
	return collect(ctx, q, scanInto(func(t *time.Time) []any { return []any{(*zeronull.Timestamptz)(t)} }),
		"SELECT max(coalesce("+latestIn(Minutes)+", "+latestIn(Hours)+", "+latestIn(Days)+")) FROM "+scopesByKey+" GROUP BY place ORDER BY place",
		scopeArgs(scopes))
}
