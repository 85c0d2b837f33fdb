package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/textsearch"
)

// maxMatches is how many things of each kind a search returns.
const maxMatches = 6

// SearchResults are what a search over everything found.
type SearchResults struct {
	// Secret is set if the text is or was a key's secret. Nothing else is searched then.
	Secret   *SecretOwner
	Accounts Matches[AccountMatch]
	Keys     Matches[KeyMatch]
	Plans    Matches[*model.Plan]
}

// Matches are the best matches of one kind, best first.
type Matches[T any] struct {
	Items []T
	// Total counts all matches, and Rank is that of the first.
	Total int
	Rank  textsearch.Rank
}

// AccountMatch is an account that a search found.
type AccountMatch struct {
	Name, DisplayName, Plan string
	Suspended               bool
	// ExternalID and Emails are only those that the search matched.
	ExternalID string
	Emails     []string
}

// KeyMatch is a key that a search found.
type KeyMatch struct {
	Name   model.KeyName
	Hint   string
	Status model.KeyStatus
	Paused bool
}

// Search finds accounts by name, email address or external ID, keys by name, hint or secret, and plans by name.
// It scans the catalog, because no index of Postgres finds a part of a name.
func (r *Report) Search(ctx context.Context, actor model.Actor, text string) (SearchResults, error) {
	query := textsearch.Parse(text)
	if err := actor.MayView(); err != nil || query.IsEmpty() {
		return SearchResults{}, err
	}
	if owner, err := r.KeyBySecret(ctx, actor, text); !errors.Is(err, model.ErrNotFound) {
		return SearchResults{Secret: &owner}, err
	}
	return SearchResults{
		Accounts: r.searchAccounts(query),
		Keys:     r.searchKeys(textsearch.Parse(textsearch.NormalizeKey(text))),
		Plans:    r.searchPlans(query),
	}, nil
}

func (r *Report) searchAccounts(query *textsearch.Query) Matches[AccountMatch] {
	var (
		best   bestMatches[*model.Account]
		fields []string
	)
	for _, a := range r.Catalog.ScanAccounts() {
		fields = append(append(fields[:0], a.Name, a.DisplayName, a.ExternalID), a.Emails...)
		best.add(query.Rank(fields...), a.Name, a)
	}
	return toMatches(&best, func(a *model.Account) AccountMatch {
		match := AccountMatch{Name: a.Name, DisplayName: a.DisplayName, Plan: a.Plan, Suspended: a.Suspended}
		if query.Rank(a.Name, a.DisplayName) != textsearch.NoMatch {
			return match
		}
		if query.HasWordIn(a.ExternalID) {
			match.ExternalID = a.ExternalID
		}
		match.Emails = slices.DeleteFunc(slices.Clone(a.Emails), func(email string) bool { return !query.HasWordIn(email) })
		return match
	})
}

func (r *Report) searchKeys(query *textsearch.Query) Matches[KeyMatch] {
	var best bestMatches[catalog.ScannedKey]
	for k := range r.Catalog.ScanKeys() {
		path := k.Account.Name + "/" + k.Name
		best.add(query.Rank(path, k.Name, textsearch.HintPrefix+k.Hint), path, k)
	}
	return toMatches(&best, func(k catalog.ScannedKey) KeyMatch {
		key := k.Key()
		return KeyMatch{Name: model.KeyName{Account: k.Account.Name, Key: k.Name}, Hint: k.Hint, Status: key.Status(r.Now()), Paused: key.Paused}
	})
}

func (r *Report) searchPlans(query *textsearch.Query) Matches[*model.Plan] {
	var best bestMatches[*model.Plan]
	for _, plan := range r.Catalog.ScanPlans() {
		best.add(query.Rank(plan.Name), plan.Name, plan)
	}
	return toMatches(&best, func(plan *model.Plan) *model.Plan { return plan })
}

// bestMatches keeps the highest ranks, and within a rank the shortest names, which are nearest to the search.
type bestMatches[T any] struct {
	kept  []rankedMatch[T]
	total int
}

type rankedMatch[T any] struct {
	rank textsearch.Rank
	name string
	item T
}

func (b *bestMatches[T]) add(rank textsearch.Rank, name string, item T) {
	if rank == textsearch.NoMatch {
		return
	}
	b.total++
	added := rankedMatch[T]{rank, name, item}
	at, _ := slices.BinarySearchFunc(b.kept, added, func(x, y rankedMatch[T]) int {
		return cmp.Or(cmp.Compare(y.rank, x.rank), cmp.Compare(len(x.name), len(y.name)), strings.Compare(x.name, y.name))
	})
	if at < maxMatches {
		b.kept = slices.Insert(b.kept[:min(len(b.kept), maxMatches-1)], at, added)
	}
}

func toMatches[From, To any](best *bestMatches[From], convert func(From) To) Matches[To] {
	matches := Matches[To]{Total: best.total}
	for _, kept := range best.kept {
		matches.Items = append(matches.Items, convert(kept.item))
		matches.Rank = max(matches.Rank, kept.rank)
	}
	return matches
}
