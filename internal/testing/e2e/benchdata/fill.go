package benchdata

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Each address of each account was sent a sign-in link on every other day that the log of mail keeps.
const insertMailSQL = `
	INSERT INTO mail (recipient, kind, account_id, created_at, attempted_at, status, attempts)
	SELECT recipient, 'sign_in', id, sent_at, sent_at, 'delivered', jsonb_build_array(jsonb_build_object('at', sent_at))
	FROM generate_series(5, 1, -2) age, accounts, jsonb_array_elements_text(emails) recipient,
		date_trunc('second', now() - age * interval '1 day') sent_at
	ORDER BY sent_at`

// RowCounts says how many rows were inserted.
type RowCounts struct {
	Totals, Details, Callers, Mail int64
}

// FillFirstRelease inserts history into the first release's tables. The database must have [Size.FirstReleaseConfig].
func (s Size) FillFirstRelease(ctx context.Context, databaseURL string) (RowCounts, error) {
	return s.fill(ctx, databaseURL, (*filler).addTotals)
}

// Fill inserts history into this build's tables. The database must have [Size.Config].
func (s Size) Fill(ctx context.Context, databaseURL string) (RowCounts, error) {
	return s.fill(ctx, databaseURL, (*filler).addTotals, (*filler).addBreakdowns, (*filler).addMail)
}

func (s Size) fill(ctx context.Context, databaseURL string, steps ...func(*filler, context.Context)) (RowCounts, error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return RowCounts{}, err
	}
	defer conn.Close(ctx)
	f := &filler{conn: conn, grains: s.grains()}
	f.exec(ctx, "SET TIME ZONE 'UTC'; SET jit = off; SET work_mem = '256MB'; ANALYZE accounts, keys", nil)
	for _, step := range steps {
		step(f, ctx)
	}
	f.exec(ctx, "VACUUM ANALYZE", nil)
	f.exec(ctx, "CHECKPOINT", nil)
	return f.rows, f.err
}

// filler runs statements until one fails, and keeps that error.
type filler struct {
	conn   *pgx.Conn
	grains []grain
	rows   RowCounts
	err    error
}

func (f *filler) exec(ctx context.Context, statement string, args pgx.NamedArgs) (rows int64) {
	if f.err != nil {
		return 0
	}
	tag, err := f.conn.Exec(ctx, statement, args)
	if err != nil {
		f.err = fmt.Errorf("%w, in: %s", err, statement)
	}
	return tag.RowsAffected()
}

func (f *filler) addTotals(ctx context.Context) {
	for _, g := range f.grains {
		f.rows.Totals += f.exec(ctx, fmt.Sprintf(insertTotalsSQL, g.table, g.peakColumns), g.args())
	}
	f.exec(ctx, insertBillingSQL, nil)
	f.exec(ctx, insertCheckpointsSQL, nil)
}

func (f *filler) addBreakdowns(ctx context.Context) {
	for _, g := range f.grains {
		f.rows.Details += f.exec(ctx, fmt.Sprintf(insertDetailsSQL, g.table), g.args())
	}
	args := pgx.NamedArgs{"large": largeID, "activeEvery": activeEvery, "prunedCallers": 150}
	f.rows.Details += f.exec(ctx, insertLabelsSQL, args)
	f.rows.Details += f.exec(ctx, insertRecentSQL, args)
	f.rows.Callers = f.exec(ctx, insertCallersSQL, args)
}

func (f *filler) addMail(ctx context.Context) {
	f.rows.Mail = f.exec(ctx, insertMailSQL, nil)
}
