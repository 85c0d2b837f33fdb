package redisstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// maxBatches bounds a flight at about the work of one full batch.
const maxBatches = 128

// flight is one round trip: a batch for each destination, in one pipeline.
type flight struct {
	batches    []*batch // those past its length are kept for reuse
	operations int
}

func (f *flight) reset() {
	f.batches, f.operations = f.batches[:0], 0
}

// add includes a waiter, unless the flight is too full for it.
func (f *flight) add(w *waiter) bool {
	i := slices.IndexFunc(f.batches, func(b *batch) bool { return b.destination == w.destination })
	if i < 0 {
		if i = len(f.batches); i == maxBatches {
			return false
		}
		if f.batches = slices.Grow(f.batches, 1)[:i+1]; f.batches[i] == nil {
			f.batches[i] = newBatch()
		}
		f.batches[i].reset(w.destination)
	}
	if !f.batches[i].add(w) {
		return false
	}
	f.operations++
	return true
}

// send leaves each batch with a reply or an error.
func (f *flight) send(ctx context.Context, client *redis.Client, prefix string) {
	pipeline := client.Pipeline()
	for _, b := range f.batches {
		b.enqueue(ctx, pipeline, prefix)
	}
	_, _ = pipeline.Exec(ctx) // each command has its own error

	// Only a batch that found no script may be sent again: it charged nothing.
	for _, b := range f.batches {
		if redis.HasErrorPrefix(b.call.Err(), "NOSCRIPT") {
			if pipeline.Len() == 0 {
				pipeline.ScriptLoad(ctx, source)
			}
			b.enqueue(ctx, pipeline, prefix)
		}
	}
	_, _ = pipeline.Exec(ctx)
}
