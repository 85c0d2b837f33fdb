package postgres

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Series is usage over time.
type Series struct {
	// Points has a point for each step. A refund can make the amount of one of its units negative.
	Points []model.Point
	// ByRule counts the refusals of all steps, the largest count first.
	ByRule []model.RuleRefusals
	// Units sums the points' units.
	Units model.Units
}

// Series reads usage in one pass over its rows. The steps are given by their starts, oldest first.
func (q Queries) Series(ctx context.Context, query *UsageQuery, kinds RowKinds, steps []time.Time) (Series, error) {
	from, args := query.rows(kinds, "")
	args["steps"] = steps
	rows, _ := q.conn.Query(ctx, `
		SELECT * FROM (
			SELECT width_bucket(start, @steps::timestamptz[]) - 1 AS step, rule, unit, sum(requests)::bigint, `+capped("sum(cost)")+`
			FROM `+from+` GROUP BY 1, 2, 3
		) totals WHERE step >= 0`, args) // ForEachRow reports the error

	points, refused, units := make([]model.Point, len(steps)), map[string]int64{}, model.Units{}
	for i, start := range steps {
		points[i].Start = start
	}
	var (
		step             int
		rule, unit       string
		requests, amount int64
	)
	_, err := pgx.ForEachRow(rows, []any{&step, &rule, &unit, &requests, &amount}, func() error {
		switch point := &points[step]; {
		case unit != "":
			point.Units.Add(unit, amount)
			units.Add(unit, amount)
		case rule != "":
			point.Refused += requests
			refused[rule] += requests
		default:
			point.Allowed, point.Cost = requests, max(amount, 0)
		}
		return nil
	})
	return Series{Points: points, ByRule: largestFirst(refused), Units: units}, err
}

func largestFirst(refused map[string]int64) []model.RuleRefusals {
	rules := []model.RuleRefusals{}
	for rule, count := range refused {
		if count > 0 {
			rules = append(rules, model.RuleRefusals{Rule: rule, Refused: count})
		}
	}
	slices.SortFunc(rules, func(a, b model.RuleRefusals) int {
		return cmp.Or(cmp.Compare(b.Refused, a.Refused), cmp.Compare(a.Rule, b.Rule))
	})
	return rules
}
