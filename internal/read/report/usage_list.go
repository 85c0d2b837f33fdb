package report

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// UsageListParams selects a page of accounts or keys. Its Sort is a [ListOrder].
type UsageListParams struct {
	model.ListParams
	Preset ListPreset
	Range  Range
}

// UsageRow is an account or key with its usage in a range, and with what it has left now.
type UsageRow struct {
	Subject
	model.Tally
	// Series divides the tally into steps of one length.
	Series []model.Tally
	// LastUsedAt may be outside the range. It is as precise as [Key.LastUsedAt].
	LastUsedAt time.Time
	// IsInactive is set for a revoked or expired key, which has no quota or balance.
	IsInactive bool
	// Quota is nil if no quota or budget applies.
	Quota *FullestQuota
	// Balance is nil unless the plan is prepaid. A key with a quota has it only while it is low.
	Balance *model.Balance
}

// ID returns the id of the row's key or account.
func (row *UsageRow) ID() int64 {
	scope := row.scope()
	if scope.KeyID != 0 {
		return scope.KeyID
	}
	return scope.AccountID
}

// UsageList is a page of accounts or keys.
type UsageList struct {
	List[UsageRow]
	Now time.Time
	// Step is the length of a step of each row's series.
	Step time.Duration
	// HasMatches is true if the search and the filters matched something, even if the preset then removed it all.
	HasMatches bool
	// IsPending is true if there are no rows yet, because their order or preset is still being computed.
	IsPending bool
	// IsOfOneAccount is set for the keys of an account.
	IsOfOneAccount bool
	// HasBalances is true if the rows may belong to different prepaid accounts.
	HasBalances bool
	// Degraded is true if Redis failed, so quotas and balances are those that were last saved.
	Degraded bool
}

// population is what a list holds: all accounts, all keys, or the keys of one account.
type population struct {
	ofKeys bool
	owner  Subject
}

// AccountRows lists the accounts, which it searches and filters as [Report.Accounts] does.
func (r *Report) AccountRows(ctx context.Context, actor model.Actor, params UsageListParams) (UsageList, error) {
	if err := actor.MayView(); err != nil {
		return UsageList{}, err
	}
	return r.usageList(ctx, population{}, params)
}

// KeyRows lists the keys of an account, or of everyone.
func (r *Report) KeyRows(ctx context.Context, owner Subject, params UsageListParams) (UsageList, error) {
	return r.usageList(ctx, population{ofKeys: true, owner: owner}, params)
}

func (r *Report) usageList(ctx context.Context, listed population, params UsageListParams) (UsageList, error) {
	page := UsageList{Now: r.Now(), IsOfOneAccount: listed.owner != Subject{}}
	ids, err := list(ctx, nil, params.ListParams, func(ctx context.Context, withNext model.ListParams) (ids []int64, err error) {
		ids, page.HasMatches, err = r.orderedIDs(ctx, listed, UsageListParams{ListParams: withNext, Preset: params.Preset, Range: params.Range})
		return ids, err
	})
	page.IsPending = errors.Is(err, errNotReady)
	if err != nil && !page.IsPending {
		return UsageList{}, err
	}
	rows, err := r.newRows(ctx, listed, ids.Items)
	if err != nil {
		return UsageList{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.addLastUses(ctx, rows) })
	group.Go(func() (err error) {
		page.Step, err = r.addSeries(ctx, rows, r.listRange(listed, params.Range))
		return err
	})
	group.Go(func() (err error) {
		page.Degraded, err = r.addLiveGauges(ctx, rows)
		return err
	})
	err = group.Wait()
	page.Items, page.NextOffset = params.reapply(rows), ids.NextOffset
	page.HasBalances = !page.IsOfOneAccount && r.Catalog.HasPrepaidPlan()
	return page, err
}

// matchingIDs searches and filters a population, and sorts it by what is stored with its rows.
func (r *Report) matchingIDs(ctx context.Context, listed population, params model.ListParams) ([]int64, error) {
	switch {
	case !listed.ofKeys:
		return r.DB.AccountIDs(ctx, r.Now(), params)
	case listed.owner == Subject{} && ListOrder(params.Sort) == OrderByPlan:
		return r.keyIDsByPlan(ctx, params)
	case listed.owner == Subject{}:
		return r.DB.KeyIDs(ctx, params)
	}
	return r.DB.KeyIDsOf(ctx, listed.owner.Account().ID, params)
}

// newRows returns rows without figures. It skips those that have just been deleted.
func (r *Report) newRows(ctx context.Context, listed population, ids []int64) ([]UsageRow, error) {
	if err := r.Catalog.Sync(ctx); err != nil {
		return nil, err
	}
	rows, now := make([]UsageRow, 0, len(ids)), r.Now()
	for _, id := range ids {
		if listed.ofKeys {
			if found, exists := r.Catalog.ByKeyID(id); exists {
				rows = append(rows, UsageRow{Subject: Subject{found}, IsInactive: found.Key().Status(now) != model.KeyActive})
			}
		} else if found, exists := r.Catalog.ByScope(model.Scope{AccountID: id}); exists {
			rows = append(rows, UsageRow{Subject: Subject{found}})
		}
	}
	return rows, nil
}

func scopesOf(rows []UsageRow) []model.Scope {
	scopes := make([]model.Scope, len(rows))
	for i := range rows {
		scopes[i] = rows[i].scope()
	}
	return scopes
}

func (r *Report) addLastUses(ctx context.Context, rows []UsageRow) error {
	lastUses, err := r.DB.LastUsed(ctx, scopesOf(rows))
	for i, lastUse := range lastUses {
		rows[i].LastUsedAt = lastUse
	}
	return err
}

func (r *Report) listRange(listed population, selected Range) timeRange {
	return r.rangeOf(selected.Period, listed.owner.calendar(), postgres.Minutes)
}
