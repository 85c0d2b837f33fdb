package redisstore

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Attach is sealed, like [Store.Apply]: only a limiter can call it.
func (s *Store) Attach(to *kernel.Remote) {
	*to = remote{s}
}

// remote keeps what only a limiter needs out of the store's public methods.
type remote struct {
	*Store
}

func (r remote) ApplyAll(ctx context.Context, ops []*kernel.Op) []error {
	started, errs := make([]*waiter, len(ops)), make([]error, len(ops))
	for i, op := range ops {
		started[i] = r.start(ctx, op)
	}
	for i, w := range started {
		if errs[i] = w.wait(); errs[i] != nil {
			lane, _ := r.servers.route(ops[i].Records[0])
			lane.failures.Add(1)
		}
	}
	return errs
}

func (r remote) Down(record []byte) error {
	lane, _ := r.servers.route(record)
	return lane.queue.refusal()
}

func (r remote) Whole(ctx context.Context) func(record []byte) bool {
	seals := r.seals(ctx)
	return func(record []byte) bool {
		owner, _ := r.servers.route(record)
		return slices.ContainsFunc(seals, func(read seal) bool { return read.lane == owner && !read.broken })
	}
}
