package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// FormerPeriodEnd returns when the last of an account's running months ends that does
// not end with its calendar's: that of its bill, or of a quota with something spent.
// Without one it returns the zero time.
func (q Queries) FormerPeriodEnd(ctx context.Context, accountID int64, now, calendarEnd time.Time) (end time.Time, _ error) {
	err := q.conn.QueryRow(ctx, `
		SELECT max(ends_at) FROM (
			SELECT ends_at FROM billing_totals WHERE account_id = $1 AND starts_at <= $2
			UNION ALL SELECT ends_at FROM quota_checkpoints WHERE account_id = $1 AND period = 'month' AND charged > refunded
		) months WHERE ends_at > $2 AND ends_at <> $3`, accountID, now, calendarEnd).Scan((*zeronull.Timestamptz)(&end))
	return end.UTC(), err
}
