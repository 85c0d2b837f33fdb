package report

import (
	"context"
	"sync"
)

// maxRankingQueries leaves connections for other work while slow rankings are read.
const maxRankingQueries = 3

// queryLimits allows [maxRankingQueries] concurrent queries of the whole installation's usage, and as many of single
// accounts' usage. An operator's slow query therefore delays no customer. The zero value is ready to use.
type queryLimits struct {
	once                   sync.Once
	ofEveryone, ofAccounts chan struct{}
}

// acquire waits for a free slot, or until ctx ends, which then also fails the caller's query.
func (l *queryLimits) acquire(ctx context.Context, subject Subject) (release func()) {
	l.once.Do(func() {
		l.ofEveryone, l.ofAccounts = make(chan struct{}, maxRankingQueries), make(chan struct{}, maxRankingQueries)
	})
	slots := l.ofAccounts
	if subject.Account() == nil {
		slots = l.ofEveryone
	}
	select {
	case slots <- struct{}{}:
		return func() { <-slots }
	case <-ctx.Done():
		return func() {}
	}
}
