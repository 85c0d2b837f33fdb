package bench

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// answerLog records when each check was answered. It is safe for concurrent use.
type answerLog struct {
	start time.Time

	mu    sync.Mutex
	times []time.Duration // since start
}

func (l *answerLog) add() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times = append(l.times, time.Since(l.start))
}

func (l *answerLog) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.times)
}

// lateness returns the age of the oldest answer that is not stored. A count is enough to find it,
// because one instance stores checks in the order of their answers, apart from those in flight.
func (l *answerLog) lateness(stored int, now time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if stored >= len(l.times) {
		return 0
	}
	return now - l.times[stored]
}

func TestLatenessIsTheAgeOfTheOldestMissingCheck(t *testing.T) {
	t.Parallel()
	answers := answerLog{times: []time.Duration{time.Second, 4 * time.Second}}
	// A check can be stored before its answer arrives, so more may be stored than were answered.
	for stored, want := range []time.Duration{9 * time.Second, 6 * time.Second, 0, 0} {
		assert.Equal(t, want, answers.lateness(stored, 10*time.Second), "with %d stored", stored)
	}
}
