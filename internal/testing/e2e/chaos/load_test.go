package chaos_test

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// sample is one check as its caller saw it. It has either an answer or an error.
type sample struct {
	wire.Check
	sent, answered time.Time
	answer         *harness.CheckResponse
	err            error
}

func sendCheck(instance *harness.Instance, check wire.Check) sample {
	s := sample{Check: check, sent: time.Now()}
	s.answer, s.err = instance.TryPost(context.Background(), "/check", check)
	s.answered = time.Now()
	return s
}

// load sends checks on a schedule, whether or not the earlier ones are answered.
type load struct {
	stopping chan struct{}
	running  sync.WaitGroup
	// sending is held for reading by each check in flight.
	sending sync.RWMutex

	mu      sync.Mutex
	samples []sample // in the order of their answers
}

func checksPerSecond() int { return fullOrQuick(1000, 200) }

// startLoad sends the checks that next returns, until next returns a nil instance.
func startLoad(perSecond int, next func(n int) (*harness.Instance, wire.Check)) *load {
	// Only a machine that cannot keep up reaches this. A quick run shares its machine, where a long queue
	// would outlast the server's timeout for a request's header.
	maxInFlight := fullOrQuick(500, 32)
	l := &load{stopping: make(chan struct{})}
	inFlight := make(chan struct{}, maxInFlight)
	l.running.Go(func() {
		for n, due := 0, time.Now(); ; n, due = n+1, due.Add(time.Second/time.Duration(perSecond)) {
			select {
			case <-l.stopping:
				return
			case <-time.After(time.Until(due)):
			}
			inFlight <- struct{}{}
			instance, check := next(n)
			if instance == nil {
				return
			}
			l.running.Go(func() {
				l.sending.RLock()
				s := sendCheck(instance, check)
				l.sending.RUnlock()
				<-inFlight
				l.mu.Lock()
				defer l.mu.Unlock()
				l.samples = append(l.samples, s)
			})
		}
	})
	return l
}

// pauseFor calls do while no check is in flight.
func (l *load) pauseFor(do func()) {
	l.sending.Lock()
	defer l.sending.Unlock()
	do()
}

// completed returns the checks that have finished so far.
func (l *load) completed() []sample {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.samples)
}

// wait returns all the checks, once the last has ended.
func (l *load) wait() []sample {
	l.running.Wait()
	return l.samples
}

// stop ends the load and returns all the checks. Only one goroutine may call it.
func (l *load) stop() []sample {
	select {
	case <-l.stopping:
	default:
		close(l.stopping)
	}
	return l.wait()
}

func count(samples []sample, matches func(sample) bool) (total int64) {
	for _, s := range samples {
		if matches(s) {
			total++
		}
	}
	return total
}

func (s sample) isUnanswered() bool { return s.err != nil }
func (s sample) allowed() bool      { return !s.isUnanswered() && s.answer.Allowed }
func (s sample) degraded() bool     { return !s.isUnanswered() && s.answer.Degraded }
