// Package preview estimates, from recorded usage, which accounts a changed plan would have refused.
//
// It compares the rules of the two versions (rules.go), selects the accounts that may have reached
// a limit (accounts.go), and replays their usage minute by minute (replay.go) through an
// approximation of the limiter (counters.go).
//
// The real limiter is too slow for this. The largest preview replays 50,000 hours × 60 minutes × 2
// versions × 2 arrival patterns. Even one check per minute makes 12 million checks, which at 0.5 to
// 1.1 µs each (memstore, 2 GHz Xeon) exceed the 5 s timeout. The approximation takes 0.8 s. The
// preview tests in handlers/api compare it with the real limiter for each algorithm.
package preview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	day       = 24 * time.Hour
	maxPeriod = 7 * day
	timeout   = 5 * time.Second
)

// Preview compares what the current and the proposed version of a plan would have refused.
type Preview struct {
	From           time.Time `json:"from"`
	To             time.Time `json:"to"`
	Estimated      []string  `json:"estimated" doc:"The rules that the figures cover"`
	LeftOut        []LeftOut `json:"left_out" doc:"The rules for which history is too coarse, those in shadow, and a prepaid balance"`
	PricesChanged  bool      `json:"prices_changed,omitempty" doc:"The prices change. The figures do not cover what accounts would have spent, or what their keys' spend budgets would have refused."`
	WithoutAccount bool      `json:"without_account" doc:"The plan also had checks without an account, which the figures leave out"`

	Active    int64 `json:"accounts_active" doc:"How many of the plan's accounts have recent usage"`
	NearLimit int64 `json:"accounts_near_limit" doc:"How many of those may have reached a limit"`
	Replayed  int64 `json:"accounts_replayed" doc:"How many of those the figures cover; if fewer, the nearest"`

	Current  Totals           `json:"current"`
	Proposed Totals           `json:"proposed"`
	Accounts []AccountPreview `json:"accounts" doc:"Those that either plan may refuse, the largest change first"`
}

// Range is an estimate. It is wide when the result depends on whether requests arrived evenly or
// in bursts, which recorded usage does not show.
type Range struct {
	Low  int64 `json:"low"`
	High int64 `json:"high"`
}

// Totals is what one version of a plan would have refused.
type Totals struct {
	Accounts Range `json:"accounts"`
	Refused  Range `json:"refused"`
}

func (t *Totals) addAccount(refused Range) {
	t.Accounts = Range{t.Accounts.Low + min(refused.Low, 1), t.Accounts.High + min(refused.High, 1)}
	t.Refused = Range{t.Refused.Low + refused.Low, t.Refused.High + refused.High}
}

// AccountPreview is how many of an account's requests would have been refused.
type AccountPreview struct {
	Account  string `json:"account"`
	Requests int64  `json:"requests"`
	Current  Range  `json:"current"`
	Proposed Range  `json:"proposed"`
	Rule     string `json:"rule,omitempty" doc:"The proposed rule that refuses the most"`
}

func (a *AccountPreview) impact() int64 {
	difference := a.Proposed.Low + a.Proposed.High - a.Current.Low - a.Current.High
	return max(difference, -difference)
}

// Estimator makes previews. It does not authorise its caller.
type Estimator struct {
	DB        *postgres.DB
	Catalog   *catalog.Catalog
	Now       func() time.Time
	Retention time.Duration // how long usage is kept
}

// Estimate compares two normalized versions of a plan over the last seven days. If that takes too
// long, the error is [model.ErrUnavailable].
func (e Estimator) Estimate(ctx context.Context, current, proposed *model.Plan, renames model.Renames) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	preview, err := e.estimate(ctx, compare(current, proposed, renames, e.Retention))
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = model.NewError(model.ErrUnavailable, "the usage history took too long to read, so there is no estimate")
	}
	return preview, err
}

func (e Estimator) estimate(ctx context.Context, c *comparison) (Preview, error) {
	now := e.Now().UTC()
	p := Preview{
		From: now.Add(-min(maxPeriod, e.Retention-c.lookback)).Truncate(time.Hour), To: now,
		Estimated: c.estimated, LeftOut: c.leftOut, PricesChanged: c.pricesChanged, Accounts: []AccountPreview{},
	}
	days := postgres.Span{Grain: postgres.Days, Period: model.Period{Start: p.From.Truncate(day), End: now.Add(day)}}
	withoutAccount, err := e.DB.HasUsage(ctx, model.Scope{Plan: model.Fold(c.current.Name)}, days)
	p.WithoutAccount = withoutAccount
	if err != nil || len(c.estimated) == 0 {
		return p, err
	}

	selected, rows, err := e.readDemand(ctx, c, &p)
	if err != nil {
		return p, err
	}
	for len(rows) > 0 {
		id := rows[0].AccountID
		accountRows := takeWhile(&rows, func(row *postgres.DemandRow) bool { return row.AccountID == id })
		if account := c.estimateAccount(selected[id], accountRows, p.From); account.Current.High+account.Proposed.High > 0 {
			p.Current.addAccount(account.Current)
			p.Proposed.addAccount(account.Proposed)
			p.Accounts = append(p.Accounts, account)
		}
	}
	slices.SortFunc(p.Accounts, func(a, b AccountPreview) int {
		return cmp.Or(cmp.Compare(b.impact(), a.impact()), cmp.Compare(b.Proposed.High, a.Proposed.High), strings.Compare(a.Account, b.Account))
	})
	return p, nil
}

// takeWhile removes the leading rows that match, and returns them.
func takeWhile(rows *[]postgres.DemandRow, matches func(*postgres.DemandRow) bool) []postgres.DemandRow {
	all, count := *rows, 0
	for count < len(all) && matches(&all[count]) {
		count++
	}
	*rows = all[count:]
	return all[:count]
}
