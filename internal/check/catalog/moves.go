package catalog

import (
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// move is an account's scheduled change of plan. The catalog makes it by the clock, so that it takes
// effect on every instance at once, whether or not Postgres can be reached.
type move struct {
	at time.Time

	once  sync.Once
	moved *account
}

// afterMove returns the entry that stands for an account from its move until that move is stored.
func (x *index) afterMove(a *account) *account {
	a.move.once.Do(func() { a.move.moved = newAccount(a.OnNextPlan(&x.plans[model.Fold(a.NextPlan.Plan)].Plan)) })
	return a.move.moved
}

// HasDueMove reports whether a scheduled change of plan has taken effect, but is not stored yet.
func (c *Catalog) HasDueMove(now time.Time) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.moves.times) > 0 && !now.Before(c.moves.earliest)
}

// moveSchedule tracks the earliest of the moves, so that asking whether one is due costs no search.
type moveSchedule struct {
	times map[int64]time.Time // by account ID
	// earliest is zero if it is unknown, until the next refresh.
	earliest time.Time
}

func (s *moveSchedule) add(accountID int64, at time.Time) {
	s.times[accountID] = at
	s.earliest = model.Earlier(s.earliest, at)
}

func (s *moveSchedule) remove(accountID int64) {
	if s.times[accountID].Equal(s.earliest) {
		s.earliest = time.Time{}
	}
	delete(s.times, accountID)
}

func (s *moveSchedule) refresh() {
	if !s.earliest.IsZero() {
		return
	}
	for _, at := range s.times {
		if s.earliest.IsZero() || at.Before(s.earliest) {
			s.earliest = at
		}
	}
}
