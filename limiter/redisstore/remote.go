package redisstore

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Attach gives a limiter the store's internal methods. Like [Store.Apply], it takes an
// internal type, so only a limiter can call it.
func (s *Store) Attach(to *kernel.Remote) {
	*to = remote{s}
}

// remote keeps what only a limiter needs out of the store's public methods.
type remote struct {
	*Store
}

func (r remote) ApplyAll(ctx context.Context, ops []*kernel.Op) []error {
	started := make([]*waiter, len(ops))
	for i, op := range ops {
		started[i] = r.enqueue(ctx, op)
	}
	errs := make([]error, len(ops))
	for i, w := range started {
		errs[i] = w.wait()
		if errs[i] != nil {
			sh, _ := r.servers.route(ops[i].Records[0])
			sh.failures.Add(1)
		}
	}
	return errs
}

func (r remote) Down(record []byte) error {
	sh, _ := r.servers.route(record)
	return sh.queue.downError()
}

func (r remote) Restored(ctx context.Context) func(record []byte) bool {
	markers := r.readMarkers(ctx)
	return func(record []byte) bool {
		owner, _ := r.servers.route(record)
		return slices.ContainsFunc(markers, func(m restoreMarker) bool { return m.shard == owner && !m.needsRestore })
	}
}
