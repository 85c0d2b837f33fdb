package redisstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// maxBatches limits a pipeline to about the work of one full batch.
const maxBatches = 128

// pipeline is one round trip to a server, with a batch for each destination.
type pipeline struct {
	batches    []*batch // The batches beyond its length are kept for reuse.
	operations int
}

func (p *pipeline) reset() {
	p.batches = p.batches[:0]
	p.operations = 0
}

// add includes a waiter, and reports false if the pipeline is too full for it.
func (p *pipeline) add(w *waiter) bool {
	i := slices.IndexFunc(p.batches, func(b *batch) bool { return b.destination == w.destination })
	if i < 0 {
		i = len(p.batches)
		if i == maxBatches {
			return false
		}
		p.batches = slices.Grow(p.batches, 1)[:i+1]
		if p.batches[i] == nil {
			p.batches[i] = newBatch()
		}
		p.batches[i].reset(w.destination)
	}
	if !p.batches[i].add(w) {
		return false
	}
	p.operations++
	return true
}

// exec sends the batches, and leaves each with a reply or an error.
func (p *pipeline) exec(ctx context.Context, client *redis.Client, store *Store) {
	commands := client.Pipeline()
	for _, b := range p.batches {
		b.enqueue(ctx, commands, store)
	}
	_, _ = commands.Exec(ctx) // Each command has its own error.

	// A batch is sent again only if the server lacked the script, and so charged nothing.
	for _, b := range p.batches {
		if redis.HasErrorPrefix(b.call.Err(), "NOSCRIPT") {
			if commands.Len() == 0 {
				commands.ScriptLoad(ctx, scriptSource)
			}
			b.enqueue(ctx, commands, store)
		}
	}
	_, _ = commands.Exec(ctx)
}
