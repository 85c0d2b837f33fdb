package check

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// batchWorkers bounds how many checks of one batch wait for Redis at once.
const batchWorkers = 32

// batchItem is one check of a batch, with its result.
type batchItem struct {
	wire.Check
	*enforce.Result
}

func (h *Handler) serveBatch(ctx context.Context, w responseWriter, r *request) {
	result := newResult()
	var batch wire.Batch
	switch {
	case !h.authorize(r, &result.Answer) || !readBody(r, wire.MaxBatchBytes, &batch, &result.Answer):
	case batch.Checks == nil:
		result.Refuse(wire.BadRequest, "checks: is required")
	case len(batch.Checks) > wire.MaxBatchChecks:
		result.Refuse(wire.BadRequest, "checks: at most 1,000 checks are allowed")
	}
	if result.Problem != nil {
		send(w, result)
		return
	}
	resultPool.Put(result)

	// The body is not pooled, because every buffer in the pool would eventually grow to the size of a batch.
	const typicalAnswerBytes = 256
	body := append(make([]byte, 0, typicalAnswerBytes*len(batch.Checks)), `{"results":[`...)
	for i, decided := range h.decideAll(ctx, batch.Checks) {
		if i > 0 {
			body = append(body, ',')
		}
		body = decided.AppendJSON(body)
		resultPool.Put(decided.Result)
	}
	w.PutHeader("Content-Type", []byte("application/json"))
	w.PutHeader("Cache-Control", []byte("no-store"))
	w.Send(http.StatusOK, append(body, "]}\n"...))
}

// decideAll decides each account's checks in order, so that earlier checks get the remaining capacity first.
// Accounts share no counters, so different accounts are decided concurrently and share round trips to Redis.
func (h *Handler) decideAll(ctx context.Context, checks []json.RawMessage) []batchItem {
	var (
		items    = make([]batchItem, len(checks))
		queues   [batchWorkers][]*batchItem
		workerOf = make(map[int64]int, len(checks))
		workers  sync.WaitGroup
	)
	valid := make([]*wire.Check, 0, len(checks))
	for i, text := range checks {
		if items[i].read(text) {
			valid = append(valid, &items[i].Check)
		}
	}
	h.Enforcer.CreateAccountsFor(ctx, valid...)
	for i := range items {
		if item := &items[i]; item.Problem == nil {
			account := h.Enforcer.AccountOf(&item.Check)
			worker, known := workerOf[account]
			if !known {
				worker = len(workerOf) % batchWorkers
				workerOf[account] = worker
			}
			queues[worker] = append(queues[worker], item)
		}
	}
	for _, queue := range queues[:min(len(workerOf), batchWorkers)] {
		workers.Go(func() { h.decideInOrder(ctx, queue) })
	}
	workers.Wait()
	return items
}

func (item *batchItem) read(text json.RawMessage) bool {
	item.Result = newResult()
	if len(text) > wire.MaxCheckBytes {
		refuseTooLarge(&item.Answer, "the check", wire.MaxCheckBytes)
	} else if err := wire.Decode(text, &item.Check); err != nil {
		item.Refuse(wire.BadRequest, err.Error())
	}
	return item.Problem == nil
}

// decideInOrder decides checks one at a time until Redis fails. It decides the rest concurrently,
// so that their timeouts overlap.
func (h *Handler) decideInOrder(ctx context.Context, items []*batchItem) {
	var (
		degraded   bool
		concurrent sync.WaitGroup
	)
	for _, item := range items {
		if degraded {
			concurrent.Go(func() { h.Enforcer.CheckWithoutCreating(ctx, &item.Check, item.Result) })
		} else {
			h.Enforcer.CheckWithoutCreating(ctx, &item.Check, item.Result)
			degraded = item.Degraded
		}
	}
	concurrent.Wait()
}
