package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ledger compares the checks sent to Quotaline with those it has stored.
type ledger struct {
	db   *pgx.Conn
	sent int64
}

// settle waits until Postgres has counted a turn's checks and has nothing left
// to do, since work that spilled into a baseline's turn would flatter the
// ratios. It returns the share of the checks that was stored before it began.
func (l *ledger) settle(ctx context.Context, checks int64) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l.sent += checks
	missing, err := l.missing(ctx)
	share := 1 - float64(missing)/float64(checks)
	for err == nil && missing > 0 {
		time.Sleep(100 * time.Millisecond)
		missing, err = l.missing(ctx)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("wait for the usage of %d checks: %w", l.sent, err)
	case missing < 0:
		return 0, fmt.Errorf("%d checks were sent, but %d counted", l.sent, l.sent-missing)
	}
	for _, chore := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := l.db.Exec(ctx, chore); err != nil {
			return 0, err
		}
	}
	return share, nil
}

func (l *ledger) missing(ctx context.Context) (int64, error) {
	var counted int64
	err := l.db.QueryRow(ctx, "SELECT coalesce(sum(allowed), 0)::bigint FROM billing_totals").Scan(&counted)
	return l.sent - counted, err
}
