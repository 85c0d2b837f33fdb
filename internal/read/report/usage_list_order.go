package report

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// ListOrder is what a list of accounts or keys is sorted by.
type ListOrder string

// The orders. Names and plans start at A, and the others at the largest or latest.
const (
	OrderByName        ListOrder = "name"
	OrderByPlan        ListOrder = "plan"
	OrderByNewest      ListOrder = "newest"
	OrderByQuota       ListOrder = "quota"
	OrderByRequests    ListOrder = "requests"
	OrderByCost        ListOrder = "cost"
	OrderByRefusalRate ListOrder = "429-rate"
	OrderByLastUse     ListOrder = "last-used"
)

// ParseListOrder returns the order of that name, or else the order by name.
func ParseListOrder(name string) ListOrder {
	if order := ListOrder(name); order == OrderByPlan || order.IsDescending() {
		return order
	}
	return OrderByName
}

// IsDescending reports whether the order starts at the largest, unless it is reversed.
func (o ListOrder) IsDescending() bool {
	return o == OrderByNewest || orderScores[o] != nil
}

// ListPreset keeps the accounts or keys that are in some state. The empty one keeps all.
type ListPreset string

// The presets.
const (
	ShowNearQuota   ListPreset = "near-quota"
	ShowRateLimited ListPreset = "rate-limited"
	ShowLowBalance  ListPreset = "low-balance"
	ShowUnused      ListPreset = "unused"
)

// ParseListPreset returns the preset of that name, or else the empty one.
func ParseListPreset(name string) ListPreset {
	if presetScores[ListPreset(name)] == nil {
		return ""
	}
	return ListPreset(name)
}

// scoreSource is the part of a row that a score needs.
type scoreSource int

const (
	fromTally scoreSource = iota
	fromLastUse
	fromGauges
)

// score gives each row a number that is not negative. An order sorts by it, and a preset keeps the rows above 0.
type score struct {
	source scoreSource
	of     func(*UsageRow) float64
}

func scoreIf(source scoreSource, holds func(*UsageRow) bool) *score {
	return &score{source, func(row *UsageRow) float64 {
		if holds(row) {
			return 1
		}
		return 0
	}}
}

var (
	orderScores = map[ListOrder]*score{
		OrderByQuota:       {fromGauges, (*UsageRow).fullness},
		OrderByRequests:    {fromTally, func(row *UsageRow) float64 { return float64(row.Total()) }},
		OrderByCost:        {fromTally, func(row *UsageRow) float64 { return float64(row.Cost) }},
		OrderByRefusalRate: {fromTally, (*UsageRow).RefusalRate},
		OrderByLastUse:     {fromLastUse, func(row *UsageRow) float64 { return float64(max(row.LastUsedAt.Unix(), 0)) }},
	}
	presetScores = map[ListPreset]*score{
		ShowNearQuota:   scoreIf(fromGauges, func(row *UsageRow) bool { return row.Quota.isNear() }),
		ShowLowBalance:  scoreIf(fromGauges, func(row *UsageRow) bool { return isLowBalance(row.Balance) }),
		ShowRateLimited: scoreIf(fromTally, func(row *UsageRow) bool { return row.Refused > 0 }),
		ShowUnused:      scoreIf(fromTally, func(row *UsageRow) bool { return row.Total() == 0 && !row.IsInactive }),
	}
)

// compare orders two scores: the larger first, unless the list is reversed.
func (p *UsageListParams) compare(a, b float64) int {
	if p.Reverse {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// reapply applies the preset and the order to a page again. Its figures are live, whereas the scores that chose its
// rows may be stale.
func (p *UsageListParams) reapply(rows []UsageRow) []UsageRow {
	if preset := presetScores[p.Preset]; preset != nil {
		rows = slices.DeleteFunc(rows, func(row UsageRow) bool { return preset.of(&row) == 0 })
	}
	if order := orderScores[ListOrder(p.Sort)]; order != nil {
		slices.SortStableFunc(rows, func(a, b UsageRow) int { return p.compare(order.of(&a), order.of(&b)) })
	}
	return rows
}

// orderedIDs returns the ids of a page, and whether the search and the filters match anything.
// The error is errNotReady if scoring all the rows takes longer than a page should wait.
func (r *Report) orderedIDs(ctx context.Context, listed population, params UsageListParams) (ids []int64, hasMatches bool, err error) {
	order, preset := orderScores[ListOrder(params.Sort)], presetScores[params.Preset]
	if order == nil && preset == nil {
		ids, err = r.matchingIDs(ctx, listed, params.ListParams)
		return ids, len(ids) > 0, err
	}
	pageCtx, cancel := r.withPageTimeout(ctx, 0)
	defer cancel()
	all := model.ListParams{Filter: params.Filter, Search: params.Search}
	if order == nil {
		all.Sort, all.Reverse = params.Sort, params.Reverse
	}
	if ids, err = r.matchingIDs(ctx, listed, all); err != nil || len(ids) == 0 {
		return nil, false, err
	}
	if preset != nil {
		scores, err := r.scores(pageCtx, listed, preset, params.Range)
		if err != nil {
			return nil, true, err
		}
		ids = slices.DeleteFunc(ids, func(id int64) bool { return scores[id] == 0 })
	}
	if order != nil {
		scores, err := r.scores(pageCtx, listed, order, params.Range)
		if err != nil {
			return nil, true, err
		}
		params.sortIDs(ids, scores)
	}
	return pageOf(ids, params.ListParams), true, nil
}

// keyIDsByPlan groups the keys in memory, which is several times as fast as having Postgres sort them by their accounts' plans.
func (r *Report) keyIDsByPlan(ctx context.Context, params model.ListParams) ([]int64, error) {
	byName, err := r.DB.KeyIDs(ctx, model.ListParams{Filter: params.Filter, Search: params.Search})
	if err := cmp.Or(err, r.Catalog.Sync(ctx)); err != nil {
		return nil, err
	}
	byPlan := map[string][]int64{}
	for _, id := range byName {
		if found, exists := r.Catalog.ByKeyID(id); exists {
			byPlan[found.Plan().Name] = append(byPlan[found.Plan().Name], id)
		}
	}
	ids := make([]int64, 0, len(byName))
	for _, plan := range slices.SortedFunc(maps.Keys(byPlan), func(a, b string) int { return cmp.Compare(model.Fold(a), model.Fold(b)) }) {
		ids = append(ids, byPlan[plan]...)
	}
	if params.Reverse {
		slices.Reverse(ids)
	}
	return pageOf(ids, params), nil
}

// sortIDs sorts by score, and keeps the order of equal scores. It breaks ties by position, because
// slices.SortStableFunc takes several times as long for many ids.
func (p *UsageListParams) sortIDs(ids []int64, scores map[int64]float64) {
	type entry struct {
		id    int64
		place int
		score float64
	}
	entries := make([]entry, len(ids))
	for i, id := range ids {
		entries[i] = entry{id: id, place: i, score: scores[id]}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(p.compare(a.score, b.score), a.place-b.place) })
	for i := range entries {
		ids[i] = entries[i].id
	}
}

type scoresKey struct {
	rangeKey
	score  *score
	ofKeys bool
}

// scores returns the positive scores of a whole population, by id, so that all searches and pages can share one cached
// result.
func (r *Report) scores(ctx context.Context, listed population, s *score, selected Range) (map[int64]float64, error) {
	key := scoresKey{rangeKey: rangeKey{scope: listed.owner.scope()}, score: s, ofKeys: listed.ofKeys}
	if s.source == fromTally {
		key.rangeKey = rangeKeyOf(listed.owner, selected)
	}
	return r.listScores.get(ctx, r.SlowQuery, key, func(ctx context.Context) (map[int64]float64, error) {
		defer r.queryLimits.acquire(ctx, listed.owner)()
		rows, err := r.scoredRows(ctx, listed, s.source, selected)
		scores := map[int64]float64{}
		for i := range rows {
			if value := s.of(&rows[i]); value > 0 {
				scores[rows[i].ID()] = value
			}
		}
		return scores, err
	})
}

// scoredRows returns all the rows of a population, with one source filled in from Postgres alone.
func (r *Report) scoredRows(ctx context.Context, listed population, source scoreSource, selected Range) ([]UsageRow, error) {
	ids, err := r.matchingIDs(ctx, listed, model.ListParams{})
	if err != nil {
		return nil, err
	}
	rows, err := r.newRows(ctx, listed, ids)
	switch {
	case err != nil:
		return nil, err
	case source == fromLastUse:
		return rows, r.addLastUses(ctx, rows)
	case source == fromGauges:
		return rows, r.addSavedGauges(ctx, rows)
	}
	spans := r.listRange(listed, selected).spans(postgres.Days)
	tallies, err := r.DB.TalliesOfAll(ctx, listed.ofKeys, listed.owner.scope().AccountID, spans)
	for i := range rows {
		rows[i].Tally = tallies[rows[i].ID()]
	}
	return rows, err
}
